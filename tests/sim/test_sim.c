/* The generator and `tpctrack generate`. */
#include "tests/support/helpers.h"

#include <math.h>

#include "io/dataset.h"
#include "io/o2/calibration.h"
#include "sim/toy/sim.h"
#include "tests/support/transform_files.h"

#define TINY "--collisions 2 --dndeta 3"

START_TEST(presets_keep_their_bytes) {
    static const char *const PRESETS[][2] = {{"demo", "9342082b01ee26c8a00d4fa994e1fd63"},
                                             {"rough --collisions 2 --dndeta 40", "71ee9b653faa4dc6ce37d65c1619265d"},
                                             {"central", "733bf1e4a98458da8182d8c1d5fad372"}};
    const Outcome sum = shell_ok("tpctrack generate data --preset %s && md5sum data/event.0.dump", PRESETS[_i][0]);
    ASSERT_CONTAINS(sum.out, PRESETS[_i][1]);
}
END_TEST

START_TEST(bytes_depend_on_the_seed_and_the_event_but_not_on_threads) {
    shell_ok("OMP_NUM_THREADS=1 tpctrack generate one " TINY " --events 2 --trd");
    shell_ok("OMP_NUM_THREADS=3 tpctrack generate three " TINY " --events 2 --trd && diff -r one three");
    shell_ok("tpctrack generate other " TINY " --trd --seed 2");
    ck_assert_int_eq(shell("cmp one/event.0.dump one/event.1.dump").status, 1);
    ck_assert_int_eq(shell("cmp one/event.0.dump other/event.0.dump").status, 1);
}
END_TEST

START_TEST(the_trd_only_adds_to_an_event) {
    shell_ok("tpctrack generate without " TINY " && tpctrack generate with " TINY " --trd");
    ASSERT_CONTAINS(shell("cmp with/event.0.dump without/event.0.dump").err, "EOF on without/event.0.dump");
}
END_TEST

#define ASSERT_SAME(member, count) ck_assert_mem_eq(read.member, made.member, (count) * sizeof *made.member)

START_TEST(a_written_event_reads_back_as_it_was_made) {
    TpcError error;
    SimOptions options = sim_preset(SIM_WEAK);
    options.collisions = 3, options.dndeta = 5, options.events = 2, options.trd = true;
    Event made, read;
    DataSet data;
    ASSERT_OK(sim_event(&options, 1, &made, &error));
    ASSERT_OK(sim_write(&options, "data", NULL, &error));
    ASSERT_OK(dataset_open(&data, "data", &error));
    ck_assert(data.detector.bz == 2 && data.detector.uniform_field && data.detector.continuous);
    ASSERT_OK(dataset_read(&data, 1, READ_TRUTH | READ_TRD, NULL, &read, &error));
    const uint32_t clusters = event_clusters(&made);
    ck_assert(clusters > 5000 && made.tpc.trd.tracklet_count > 20);
    ASSERT_SAME(tpc.plane_start, TPC_PLANES + 1);
    ASSERT_SAME(tpc.clusters, clusters);
    ASSERT_SAME(truth.label_start, clusters + 1);
    ASSERT_SAME(truth.labels, made.truth.label_start[clusters]);
    ASSERT_SAME(truth.particles, made.truth.particle_count);
    ASSERT_SAME(tpc.trd.tracklets, made.tpc.trd.tracklet_count);
    ASSERT_SAME(tpc.trd.points, 4 * (size_t)made.tpc.trd.tracklet_count);
    ASSERT_SAME(truth.tracklet_labels, made.tpc.trd.tracklet_count);
    ASSERT_SAME(tpc.trd.trigger_time, made.tpc.trd.trigger_count);
    event_free(&made);
    event_free(&read);
    dataset_close(&data);
}
END_TEST

START_TEST(a_tracklet_word_agrees_with_its_space_point) {
    TpcError error;
    SimOptions options = sim_preset(SIM_DEMO);
    options.collisions = 1, options.trd = true;
    Event event;
    ASSERT_OK(sim_event(&options, 0, &event, &error));
    ck_assert_uint_gt(event.tpc.trd.tracklet_count, 100);
    for (size_t i = 0; i < event.tpc.trd.tracklet_count; i++) {
        const uint64_t word = event.tpc.trd.tracklets[i];
        const int half = (int)(word >> 49 & 0x7ff), column = (int)(word >> 43 & 3), layer = half / 2 % 6;
        const int position = (int)((word >> 32 & 0x7ff) ^ 0x400) - 0x400,
                  slope = (int)((word >> 24 & 0xff) ^ 0x80) - 0x80;
        const double width = 0.635 + 0.03 * layer;
        const float *point = event.tpc.trd.points + 4 * i;
        ck_assert_double_eq_tol(point[0], 300.2 + 12.6 * layer, 1e-4);
        ck_assert_double_eq_tol(point[1], width * (position / 40.0 + 18 * (column + 4 * (half % 2)) - 64), 0.011);
        ck_assert_double_eq_tol(point[3], -19.4 * width * slope / 1024, 0.008);
        ck_assert_int_eq(half / 12 % 5 == 2, fabsf(point[2]) < 55);
    }
    event_free(&event);
}
END_TEST

/* The mean distance of stiff primaries' clusters from the straight lines that they follow without a field. */
static double mean_miss(const Event *event, const TpcDetector *detector) {
    double sum = 0, count = 0;
    for (int plane = 0; plane < TPC_PLANES; plane++)
        for (uint32_t i = event->tpc.plane_start[plane]; i < event->tpc.plane_start[plane + 1]; i++) {
            const McParticle *p = &event->truth.particles[event->truth.labels[event->truth.label_start[i]]];
            if (!p->primary || hypotf(p->px, p->py) < 1) continue;
            float at[3];
            tpc_cluster_position(detector, plane, &event->tpc.clusters[i], p->time0, at);
            const double alpha = tpc_sector_alpha(plane / TPC_ROWS), momentum = hypotf(hypotf(p->px, p->py), p->pz);
            const double dx = at[0] * cos(alpha) - at[1] * sin(alpha) - p->x, dz = at[2] - p->z;
            const double dy = at[0] * sin(alpha) + at[1] * cos(alpha) - p->y;
            const double along = (dx * p->px + dy * p->py + dz * p->pz) / momentum;
            sum += sqrt(fmax(dx * dx + dy * dy + dz * dz - along * along, 0));
            count++;
        }
    ck_assert_double_gt(count, 1000);
    return sum / count;
}

START_TEST(the_map_undoes_the_distortion_that_it_gave) {
    TpcError error;
    save_bytes("map", transform_2024(4552, 3));
    shell_ok("tpctrack generate data --collisions 2 --dndeta 15 --bz 0 --noise 0 --distortion map");
    DataSet data;
    Event event;
    ASSERT_OK(dataset_open(&data, "data", &error));
    ASSERT_OK(dataset_read(&data, 0, READ_TRUTH, NULL, &event, &error));
    TpcDetector uncorrected = data.detector;
    uncorrected.distortion = NULL;
    ck_assert_double_lt(mean_miss(&event, &data.detector), 0.17);
    ck_assert_double_gt(mean_miss(&event, &uncorrected), 0.5);
    event_free(&event);
    dataset_close(&data);
}
END_TEST

START_TEST(options_change_a_preset) {
    shell_ok("tpctrack generate a --preset central --triggered 0 --bz 2 --const-bz 1 " TINY);
    shell_ok("tpctrack generate b --preset weak --seed 1 " TINY " && diff -r a b");
}
END_TEST

START_TEST(a_generated_folder_is_replaced_whole) {
    save_bytes("map", transform_2024(4552, 1));
    shell_ok("tpctrack generate data " TINY " --events 2 --trd --distortion map && touch data/notes.txt");
    ck_assert_int_eq(shell("tpctrack generate data --collisions 9000").status, 2);
    ck_assert(path_exists("data/event.1.dump"));
    shell_ok("tpctrack generate data " TINY);
    ck_assert_str_eq(shell_ok("LC_ALL=C ls -A data | xargs").out,
                     "dEdxCalibContainer.dump event.0.dump generated.json notes.txt settings.dump tpctransform.dump "
                     "tpctransformhelper.dump\n");
}
END_TEST

START_TEST(other_data_is_never_overwritten) {
    shell_ok("mkdir data && echo precious > data/event.0.dump");
    const Outcome outcome = shell("tpctrack generate data " TINY);
    ck_assert_int_eq(outcome.status, 2);
    ASSERT_CONTAINS(outcome.err, "data has event.0.dump, which `generate` did not write");
    ck_assert_str_eq(shell_ok("ls -A data; cat data/event.0.dump").out, "event.0.dump\nprecious\n");
}
END_TEST

START_TEST(impossible_samples_are_refused) {
    static const char *const CASES[][2] = {{"--collisions 9000", "a cluster's time field holds 262144"},
                                           {"--collisions 9000 --rate-khz 1000", "more than the 1000000000 clusters"},
                                           {"--distortion absent.dump", "absent.dump"},
                                           {"--dead 2", "--dead"}};
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        const Outcome outcome = shell("tpctrack generate data %s", CASES[i][0]);
        ck_assert_int_eq(outcome.status, 2);
        ASSERT_CONTAINS(outcome.err, CASES[i][1]);
        ck_assert(!path_exists("data/event.0.dump"));
    }
}
END_TEST

Suite *sim_suite(void) {
    Suite *suite = suite_create("sim");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, presets_keep_their_bytes, 0, 3);
    ADD_TESTS(tests, bytes_depend_on_the_seed_and_the_event_but_not_on_threads, the_trd_only_adds_to_an_event,
              a_written_event_reads_back_as_it_was_made, a_tracklet_word_agrees_with_its_space_point,
              the_map_undoes_the_distortion_that_it_gave, options_change_a_preset, a_generated_folder_is_replaced_whole,
              other_data_is_never_overwritten, impossible_samples_are_refused);
    return suite;
}
