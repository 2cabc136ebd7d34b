/* Anyone's clusters and tracks: tables as input, --given, and the ADC samples. */
#include <math.h>
#include <stdlib.h>

#include "io/dataset.h"
#include "io/npz/npz.h"
#include "io/npz/track_file.h"
#include "tests/support/helpers.h"
#include "tests/support/transform_files.h"

static Npz read_archive(const char *path) {
    TpcError error;
    Npz archive;
    ASSERT_OK(npz_read(path, &archive, &error));
    return archive;
}

static void write_archive(const char *path, const NpzArray *arrays, int count) {
    TpcError error;
    ASSERT_OK(npz_write(path, arrays, count, &error));
}

static void assert_tracked_alike(const char *options) {
    shell_ok(
        "tpctrack run data --tracks --tables --qa -o first %s && tpctrack run first/clusters.0.npz --tracks --tables "
        "--qa -o again && for file in tracks.0.npz clusters.0.npz truth.0.npz qa.json; do cmp first/$file again/$file "
        "|| exit; done",
        options);
}

START_TEST(a_table_gives_the_tracks_and_figures_of_its_data_set) {
    shell_ok("tpctrack generate data --preset full-pp --collisions 2");
    assert_tracked_alike("--bz -4.9 --wide-labels");
    shell_ok("tpctrack run again/clusters.0.npz --tracks -o third && cmp first/tracks.0.npz third/tracks.0.npz");
    ASSERT_CONTAINS(shell_ok("rm -r data && tpctrack info first/clusters.0.npz").out, "-4.9 kG");
    shell_fails("tpctrack run first/clusters.0.npz --qa -o first", 2, "name another with -o");
}

START_TEST(a_distorted_table_needs_its_map) {
    save_bytes("map.dump", transform_2024(4552, 1));
    shell_ok("tpctrack generate data --collisions 1 --dndeta 3 --distortion map.dump");
    assert_tracked_alike("");
    shell_fails("mv data moved && tpctrack run first/clusters.0.npz", 2, "the map of the run that wrote them is gone");
    shell_ok("cp moved/settings.dump moved/tpctransform* moved/dEdx* first && tpctrack run first/clusters.0.npz "
             "--tracks -o beside && "
             "cmp first/tracks.0.npz beside/tracks.0.npz");
}

static void write_clusters(const double *pad) {
    write_archive("clusters.2.npz",
                  (NpzArray[]){NPZ_ARRAY("sector", int64_t, 3, 1, ((int64_t[]){5, -1, 4})),
                               NPZ_ARRAY("row", int8_t, 3, 1, ((int8_t[]){7, -1, 9})),
                               NPZ_ARRAY("pad", double, 3, 1, pad),
                               NPZ_ARRAY("time", float, 3, 1, ((float[]){100.5F, 0, 8}))},
                  4);
}

static bool read_table(Event *event, TpcError *error) {
    DataSet data;
    ck_assert(dataset_open(&data, "clusters.2.npz", error));
    const bool ok = dataset_read(&data, 2, READ_TRUTH, NULL, event, error);
    dataset_close(&data);
    return ok;
}

static void assert_refused(const NpzArray *truth, int count, const char *message) {
    TpcError error;
    Event event;
    write_archive("truth.2.npz", truth, count);
    ck_assert(!read_table(&event, &error) && error.status == TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, message);
}

START_TEST(an_edited_table_is_read_or_refused) {
    TpcError error;
    Event event;
    const NpzArray truth[] = {NPZ_ARRAY("cluster_label", int32_t, 3, 1, ((int32_t[]){70, 3, -1})),
                              NPZ_ARRAY("label", int32_t, 2, 1, ((int32_t[]){3, 70})),
                              NPZ_ARRAY("label_offset", int32_t, 4, 1, ((int32_t[]){0, 1, 2, 2})),
                              NPZ_ARRAY("particle_primary", uint8_t, 4, 1, ((uint8_t[4]){0}))};
    write_clusters((double[]){12.25, NAN, 3});
    write_archive("truth.2.npz", truth, 1);
    ASSERT_OK(read_table(&event, &error));
    ck_assert(event_clusters(&event) == 2 && event.dropped == 1 && event.file_index[0] == 2 &&
              event.file_index[1] == 0);
    ck_assert(event.tpc.plane_start[5 * TPC_ROWS + 7] == 1 && event.tpc.plane_start[5 * TPC_ROWS + 8] == 2);
    ck_assert(cluster_pad(&event.tpc.clusters[1]) == 12.25 && cluster_time(&event.tpc.clusters[1]) == 100.5);
    ck_assert(event.truth.particle_count == 2 && event.truth.labels[0] == TPC_NONE && event.truth.labels[1] == 1);
    event_free(&event);
    assert_refused(truth, 3, "disagree on cluster 0");
    assert_refused(truth + 1, 3, "names particle 70, but there are only 4");
    assert_refused(truth + 1, 1, "does not fit the 3 clusters");
    write_clusters((double[]){12.25, 0, NAN});
    assert_refused(truth, 1, "entry 2 of 'pad' is nan; it must be a number from 0");
}

/* Large enough for every step of reading to be shared among threads. */
START_TEST(a_large_table_is_read_whole_or_refused_at_its_first_fault) {
    enum { ROWS = 2200000 };
    TpcError error;
    Event event;
    uint8_t *zeros = calloc(ROWS, 1);
    double *time = calloc(ROWS, sizeof *time);
    for (int i = 0; i < ROWS; i++) time[i] = i / 64.0;
    const NpzArray columns[] = {NPZ_ARRAY("sector", uint8_t, ROWS, 1, zeros), NPZ_ARRAY("row", uint8_t, ROWS, 1, zeros),
                                NPZ_ARRAY("pad", uint8_t, ROWS, 1, zeros), NPZ_ARRAY("time", double, ROWS, 1, time)};
    write_archive("clusters.2.npz", columns, 4);
    ASSERT_OK(read_table(&event, &error));
    ck_assert_uint_eq(event_clusters(&event), ROWS);
    for (int i = 0; i < ROWS; i++) REQUIRE(cluster_time(&event.tpc.clusters[i]) == time[i]);
    event_free(&event);
    time[1000000] = time[1000001] = time[1200000] = -2;
    write_archive("clusters.2.npz", columns, 4);
    ck_assert(!read_table(&event, &error));
    ASSERT_CONTAINS(error.message, "entry 1000000 of 'time' is -2");
    free(zeros);
    free(time);
}

/* Only what a track file must have. */
static void write_bare_tracks(const char *path, const TpcTracks *tracks) {
    NpzArray arrays[TPC_TRACK_ARRAY_COUNT];
    int count = 0;
    TPC_EACH_TRACK_ARRAY (array)
        if (array->presence == TPC_REQUIRED) arrays[count++] = track_array(tracks, array, "");
    write_archive(path, arrays, count);
}

START_TEST(given_tracks_are_judged_as_they_are) {
    shell_ok("tpctrack generate data --collisions 1 --dndeta 10 --events 2 --trd && tpctrack run data --tracks "
             "--tables --qa -o ours");
    shell_ok(
        "tpctrack run data --given ours --tracks --tables --qa -o given && cmp ours/tracks.1.npz given/tracks.1.npz && "
        "cmp ours/truth.1.npz given/truth.1.npz");
    ASSERT_CONTAINS(shell_ok("tpctrack compare given ours && tpctrack compare ours given").out,
                    "given tracks have no times");

    TpcError error;
    TpcTracks tracks;
    ASSERT_OK(track_file_read("ours/tracks.1.npz", NULL, &tracks, &error));
    write_bare_tracks("bare.1.npz", &tracks);
    ASSERT_CONTAINS(
        shell_ok("tpctrack run data --given bare.1.npz --qa --tables -o bare && cmp ours/truth.1.npz bare/truth.1.npz")
            .out,
        "event 1: ");
    const Outcome explained = shell_ok("tpctrack explain data --given bare.1.npz --track 0");
    ASSERT_CONTAINS(explained.out, "Track 0 of event 1");
    ASSERT_CONTAINS(explained.out, "no history");
    tracks.param[2] = 1.5F;
    write_bare_tracks("steep.1.npz", &tracks);
    shell_fails("tpctrack run data --given steep.1.npz", 2, "track 0 has a sin(phi) beyond 1");
    tracks.param[2] = 0;
    tracks.hit_offset[1] = 0;
    write_bare_tracks("hollow.1.npz", &tracks);
    shell_fails("tpctrack run data --given hollow.1.npz", 2, "track 0 has no hits");
    tracks.count = tracks.hit_count = 0;
    write_bare_tracks("none.1.npz", &tracks);
    ASSERT_CONTAINS(shell_ok("tpctrack explain data --given none.1.npz --find lost").out, "Lost: no ");
    track_file_free(&tracks);
    shell_fails("tpctrack run data --given ours/tracks.0.npz --qa -o ours", 2, "name another with -o");
    shell_fails("tpctrack run data --given ours --runs 3", 2, "nothing to time");
}

START_TEST(a_cluster_has_the_label_of_a_sample_beside_it) {
    const Outcome made = shell_ok(
        "tpctrack generate data --preset full-pp --collisions 1 --as pages && tpctrack run data --samples -o out");
    Npz samples = read_archive("out/samples.0.npz"), clusters = read_archive("out/clusters.0.npz"),
        truth = read_archive("out/truth.0.npz");
    const NpzArray *labels = npz_find(&samples, "sample_label"), *cluster_labels = npz_find(&truth, "cluster_label");
    ASSERT_CONTAINS(made.out, string_format("event 0: %d digits", (int)labels->rows).text);
    ck_assert(npz_value(npz_find(&samples, "label_offset"), labels->rows) == (double)npz_find(&samples, "label")->rows);
    int tried = 0;
    for (uint64_t cluster = 0; cluster < cluster_labels->rows && tried < 5; cluster += 37) {
        if (npz_value(cluster_labels, cluster) < 0) continue;
        bool found = false;
        for (uint64_t i = 0; !found && i < labels->rows; i++) {
            found = npz_value(labels, i) == npz_value(cluster_labels, cluster);
            for (int k = 0; found && k < 4; k++) {
                const char *name = (const char *[]){"sector", "row", "pad", "time"}[k];
                found = fabs(npz_value(npz_find(&samples, name), i) - npz_value(npz_find(&clusters, name), cluster)) <=
                        (k < 2 ? 0 : 2);
            }
        }
        ck_assert(found);
        tried++;
    }
    ck_assert_int_eq(tried, 5);
    npz_free(&samples);
    npz_free(&clusters);
    npz_free(&truth);
    shell_fails("tpctrack run out/clusters.0.npz --samples -o none", 2, "has no digits");
}

SUITE(exchange, a_table_gives_the_tracks_and_figures_of_its_data_set, a_distorted_table_needs_its_map,
      an_edited_table_is_read_or_refused, a_large_table_is_read_whole_or_refused_at_its_first_fault,
      given_tracks_are_judged_as_they_are, a_cluster_has_the_label_of_a_sample_beside_it)
