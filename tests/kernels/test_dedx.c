/* dE/dx: its value and its samples on drawn tracks, and how well it tells species apart at 0.5 GeV/c in the toy. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/dataset.h"
#include "io/npz/track_file.h"
#include "qa/match.h"

enum { PION, KAON, PROTON, SPECIES, PID_PION = 2, FEWEST_TRACKS = 15 };
static const double MOMENTUM = 0.5, WINDOW = 0.1; /* GeV/c */

/* Sums for a straight line through log(dE/dx) against log(p / MOMENTUM), which takes out the slope in the window. */
typedef struct {
    double n, x, y, xx, xy, yy;
} Line;

typedef struct {
    double mean, sigma; /* of log(dE/dx) at MOMENTUM */
} Band;

static void add_point(Line *line, double x, double y) {
    line->n++, line->x += x, line->y += y;
    line->xx += x * x, line->xy += x * y, line->yy += y * y;
}

static Band band_of(const Line *line) {
    ck_assert_double_ge(line->n, FEWEST_TRACKS);
    const double xx = line->xx - line->x * line->x / line->n, xy = line->xy - line->x * line->y / line->n;
    const double yy = line->yy - line->y * line->y / line->n, slope = xy / xx;
    return (Band){(line->y - slope * line->x) / line->n, sqrt((yy - slope * xy) / (line->n - 2))};
}

/* The distance of two bands over their mean width. */
static double separation(const Line *lower, const Line *upper) {
    const Band a = band_of(lower), b = band_of(upper);
    return (b.mean - a.mean) / ((a.sigma + b.sigma) / 2);
}

/* Takes the best track of each findable primary, at its fitted momentum. */
static void fill_lines(Line total[SPECIES], Line peak[SPECIES], const Event *event, const TpcTracks *tracks) {
    TpcError error;
    QaCensus census;
    QaMatch match;
    ASSERT_OK(qa_census(&census, event, QA_RULES_STRICT, 1, &error) && qa_match(&match, &census, tracks, &error));
    for (uint32_t i = 0; i < event->truth.particle_count; i++) {
        const size_t track = match.particles[i].best_track;
        const int species = event->truth.particles[i].pid - PID_PION;
        if (track == TPC_NONE || !census.particles[i].findable || !census.particles[i].primary || species < 0) continue;
        const double p = hypotf(1, tracks->param[5 * track + 3]) / fabsf(tracks->param[5 * track + 4]);
        if (fabs(p - MOMENTUM) > WINDOW) continue;
        add_point(&total[species], log(p / MOMENTUM), logf(tracks->dedx_total[track]));
        add_point(&peak[species], log(p / MOMENTUM), logf(tracks->dedx_peak[track]));
    }
    qa_match_free(&match);
    qa_census_free(&census);
}

static void assert_separated(const Line lines[SPECIES], const char *charge) {
    const double kaons = separation(&lines[PION], &lines[KAON]), protons = separation(&lines[KAON], &lines[PROTON]);
    printf("dE/dx from the %s charge at 0.5 GeV/c: pi-K %.1f sigma, K-p %.1f sigma; pion resolution %.1f%% "
           "(%.0f, %.0f and %.0f tracks)\n",
           charge, kaons, protons, 100 * band_of(&lines[PION]).sigma, lines[PION].n, lines[KAON].n, lines[PROTON].n);
    fflush(stdout);
    ck_assert_double_gt(kaons, 5);
    ck_assert_double_gt(protons, 5);
}

START_TEST(pions_kaons_and_protons_separate_by_five_sigma) {
    TpcError error;
    DataSet data;
    Event event;
    TpcTracks tracks;
    shell_ok("tpctrack generate data --collisions 20 --dndeta 120 --loopers 0 && tpctrack run data --tracks -o out");
    ASSERT_OK(dataset_open(&data, "data", &error) && dataset_read(&data, 0, READ_TRUTH, NULL, &event, &error));
    ASSERT_OK(track_file_read("out/tracks.0.npz", &event, &tracks, &error));
    Line total[SPECIES] = {0}, peak[SPECIES] = {0};
    fill_lines(total, peak, &event, &tracks);
    assert_separated(total, "total");
    assert_separated(peak, "peak");
    track_file_free(&tracks);
    event_free(&event);
    dataset_close(&data);
}
END_TEST

/* Every fourth cluster has five times the 70 ADC counts per cm of the others. */
static void fly_with_heavy_clusters(void) {
    sketch_begin();
    sketch_fly((Flight){.phi = 50 * DEGREE, .tgl = 0.5, .qpt = 0.5, .time0 = 300});
    for (int row = 0; row < TPC_ROWS; row += 4) sketch_mark(0, row)->cluster.q_total *= 5;
}

START_TEST(the_fraction_decides_how_much_of_the_tail_counts) {
    const double fractions[] = {0.7, 0.875, 1}, means[] = {70, 110, 140};
    fly_with_heavy_clusters();
    for (int i = 0; i < COUNT_OF(fractions); i++) {
        trial_set("dedx_fraction", fractions[i]);
        const TpcTracks *tracks = &sketch_track()->tracks;
        ck_assert_int_eq(tracks->dedx_samples[0], TPC_ROWS);
        ck_assert_double_eq_tol(tracks->dedx_total[0], means[i], 0.02 * means[i]);
    }
}
END_TEST

START_TEST(edge_clusters_give_samples_only_if_there_are_too_few_others) {
    for (int inside = 7; inside <= 8; inside++) {
        fly_with_heavy_clusters();
        for (int row = inside; row < TPC_ROWS; row++) sketch_mark(0, row)->cluster.time_flags |= TPC_CLUSTER_EDGE << 24;
        ck_assert_int_eq(sketch_track()->tracks.dedx_samples[0], inside == 8 ? inside : TPC_ROWS);
    }
}
END_TEST

/* Whatever their constant values, they give the same tracks. */
START_TEST(constant_widths_and_charges_count_as_unknown) {
    uint64_t hashes[2];
    for (int i = 0; i < 2; i++) {
        fly_with_heavy_clusters();
        for (Mark *mark = sketch.marks; mark < sketch.marks + sketch.mark_count; mark++) {
            mark->cluster.sigma_pad = mark->cluster.sigma_time = i ? 60 : 0;
            mark->cluster.q_max = mark->cluster.q_total = i ? 900 : 10;
        }
        const TpcTracks *tracks = &sketch_track()->tracks;
        assert_on_helix(tracks, assert_found(tracks, 0), 0);
        ck_assert(tracks->dedx_total[0] == 0 && tracks->dedx_samples[0] == 0);
        hashes[i] = tpc_tracks_hash(tracks);
    }
    ck_assert_uint_eq(hashes[0], hashes[1]);
}
END_TEST

START_TEST(the_number_of_samples_is_stored_and_outlasts_a_refit) {
    const char *run = "tpctrack run '" SOURCE_FOLDER "/testdata/sample' --tracks --csv";
    shell_ok("%s -o first && %s --refit first/tracks.0.npz -o again", run, run);
    TpcError error;
    TpcTracks first, again;
    ASSERT_OK(track_file_read("first/tracks.0.npz", NULL, &first, &error));
    ASSERT_OK(track_file_read("again/tracks.0.npz", NULL, &again, &error));
    ck_assert(first.dedx_samples && again.dedx_samples && first.count == again.count);
    ck_assert_mem_eq(first.dedx_samples, again.dedx_samples, first.count);
    long sum = 0;
    for (uint64_t i = 0; i < first.count; i++) {
        REQUIRE(first.dedx_samples[i] > 0 && first.dedx_samples[i] <= first.hit_offset[i + 1] - first.hit_offset[i]);
        sum += first.dedx_samples[i];
    }
    const Outcome column = shell_ok("awk -F, 'NR == 1 { while ($++c != \"dedx_samples\" && c <= NF); } { sum += $c } "
                                    "END { print sum }' first/tracks.0.csv");
    ck_assert_int_eq(strtol(column.out, NULL, 10), sum);
    track_file_free(&first);
    track_file_free(&again);
}
END_TEST

SUITE(dedx, the_fraction_decides_how_much_of_the_tail_counts,
      edge_clusters_give_samples_only_if_there_are_too_few_others, constant_widths_and_charges_count_as_unknown,
      the_number_of_samples_is_stored_and_outlasts_a_refit, pions_kaons_and_protons_separate_by_five_sigma)
