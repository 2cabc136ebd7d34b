/* QA of cluster residuals and pulls, on events without truth whose residuals are set by hand. */
#include "tests/support/qa_results.h"

#include <math.h>
#include <stdlib.h>

#include "qa/page/report.h"

enum { DRIFT_BINS = 300, CHARGE = 120 };
static const float SIGMA_Y = 0.1F, SIGMA_Z = 0.2F; /* cm */

/* Tracks along the middle of sector 0. Their residuals lie evenly, with a 68.27% quantile of `pull` standard
 * deviations. The caller frees `*residuals`. */
static Toy *toy_with_residuals(uint32_t tracks, float pull, float **residuals) {
    Toy *toy = toy_create(tracks, false);
    free(toy->event.truth.label_start), toy->event.truth.label_start = NULL;
    *residuals = toy->result.history.hit_residual = calloc((size_t)tracks * TOY_ROWS, 4 * sizeof(float));
    for (uint32_t track = 0; track < tracks; track++) {
        toy_track(toy, &toy->result.tracks, track, 0, TOY_ROWS);
        const float share = pull / 0.6827F * ((2.0F * (float)track + 1) / (float)tracks - 1);
        for (int row = 0; row < TOY_ROWS; row++) {
            const size_t hit = (size_t)track * TOY_ROWS + (size_t)row;
            TpcCluster *cluster = (TpcCluster *)&toy->event.tpc.clusters[toy_cluster(toy, track, row)];
            REQUIRE(cluster_pack(0.5 * (toy->detector.rows[row].pads - 1), DRIFT_BINS, 0, cluster));
            cluster->q_total = CHARGE;
            toy->result.tracks.hit_state[hit] |= TPC_HIT_FITTED;
            memcpy(&(*residuals)[4 * hit], (float[]){share * SIGMA_Y, share * SIGMA_Z, SIGMA_Y, SIGMA_Z},
                   4 * sizeof(float));
        }
    }
    return toy;
}

static double entries_at(const Results *results, const char *name, double x) {
    const Histogram *histogram = qa_find_histogram(&results->histograms, name);
    ck_assert_msg(histogram, "there is no histogram %s", name);
    return histogram_cell(histogram, histogram_bin(&histogram->x, x), 0)->weight;
}

START_TEST(fitted_hits_give_widths_on_every_axis) {
    float *residuals;
    Toy *toy = toy_with_residuals(200, 1.5F, &residuals);
    for (size_t track = 0; track < 200; track++) {
        toy->result.tracks.hit_state[track * TOY_ROWS + 5] &= ~TPC_HIT_FITTED;
        toy->result.tracks.time0[track] = 100;
        toy->result.tracks.param[5 * track + 3] = -1.2F; /* a dip of 50.2 degrees */
        residuals[4 * (track * TOY_ROWS + 9)] += 0.3F;
    }
    Results results = results_of(toy);
    ASSERT_NEAR("tracks", "cluster_pull_z", 1.5, 0.02);
    ASSERT_NEAR("tracks", "cluster_res_z_mm", 3, 0.04);
    ASSERT_NEAR("tracks", "cluster_res_y_mm", 1.5, 0.02);
    ck_assert_double_eq_tol(cell(&results, "cluster_pull_width_Y_vs_Row", 7), 1.5, 0.03);
    ck_assert_double_eq_tol(cell(&results, "cluster_width_Z_vs_Charge", CHARGE), 3, 0.05);
    ck_assert_double_eq_tol(cell(&results, "cluster_mean_Y_vs_Row", 9), 3, 0.02);
    ck_assert_double_eq(entries_at(&results, "cluster_width_Y_vs_Row", 5), 0);
    const double hits = 200 * (TOY_ROWS - 1);
    ck_assert_double_eq(entries_at(&results, "cluster_width_Y_vs_Drift", 102.5), hits);
    ck_assert_double_eq(entries_at(&results, "cluster_width_Y_vs_Angle", 0), hits);
    ck_assert_double_eq(entries_at(&results, "cluster_width_Z_vs_Angle", 50.2), hits);
    /* 200 clusters in 33 cm of drift, in rows that are 27 to 54 cm long: 1,120 to 2,210 per square metre. */
    const char *occupancy = "cluster_width_Y_vs_Occupancy";
    ck_assert_double_eq(entries_at(&results, occupancy, 1200) + entries_at(&results, occupancy, 2000), hits);
    free_results(&results);
    free(residuals);
}
END_TEST

/* A positive particle of 0.11 GeV/c in 5 kG starts along x at 83 cm, and has sin(phi) = -(x - 83 cm) / 73.4 cm. Given
 * in the next sector's frame, it is the same track. Only its hit in row 62 counts, at 42 degrees. */
START_TEST(the_angle_follows_the_tracks_circle) {
    float *residuals;
    Toy *toy = toy_with_residuals(20, 1, &residuals);
    TpcTracks *tracks = &toy->result.tracks;
    const TpcRow *row = &toy->detector.rows[62];
    const double radius = 73.4, sine = (row->x - 83) / radius, y = -radius * (1 - sqrt(1 - sine * sine));
    const float turn = tpc_sector_alpha(1) - tpc_sector_alpha(0);
    toy->detector.bz = 5;
    for (size_t track = 0; track < 20; track++) {
        tracks->param[5 * track + 4] = 1 / 0.11F;
        if (track % 2) {
            tracks->alpha[track] += turn;
            tracks->x[track] = 83 * cosf(turn);
            tracks->param[5 * track] = -83 * sinf(turn);
            tracks->param[5 * track + 2] = -sinf(turn);
        }
        for (size_t i = 0; i < TOY_ROWS; i++)
            if (i != 62) tracks->hit_state[track * TOY_ROWS + i] = TPC_HIT_ON_TRACK;
        TpcCluster *cluster = (TpcCluster *)&toy->event.tpc.clusters[toy_cluster(toy, (uint32_t)track, 62)];
        cluster->pad = (uint16_t)(cluster->pad + 64 * y / row->pad_width);
    }
    Results results = results_of(toy);
    ck_assert_double_eq(entries_at(&results, "cluster_width_Y_vs_Angle", 42), 20);
    free_results(&results);
    free(residuals);
}
END_TEST

START_TEST(a_huge_event_is_sampled_evenly) {
    float *residuals;
    Results results = results_of(toy_with_residuals(10200, 1, &residuals));
    ck_assert_int_eq(figure(&results, "tracks", "cluster_pull_y").entries, 510000);
    ck_assert_double_eq_tol(cell(&results, "cluster_mean_Y_vs_Row", 0), 0, 0.01);
    free_results(&results);
    free(residuals);
}
END_TEST

static bool advises_calibration(uint32_t tracks, float pull) {
    float *residuals;
    Results results = results_of(toy_with_residuals(tracks, pull, &residuals));
    const String advice = report_calibration_advice(results.figures);
    free_results(&results);
    free(residuals);
    return strstr(advice.text, "tpctrack calibrate DATASET -o FILE");
}

START_TEST(calibration_is_advised_if_enough_pulls_are_off) {
    ck_assert(advises_calibration(100, 1.25F));
    ck_assert(advises_calibration(100, 0.75F));
    ck_assert(!advises_calibration(100, 1.15F));
    ck_assert(!advises_calibration(100, 0.85F));
    ck_assert(!advises_calibration(40, 2));
}
END_TEST

START_TEST(a_run_fills_the_pulls_from_the_trackers_residuals) {
    shell_ok("tpctrack run '" SOURCE_FOLDER "/testdata/sample' --qa -o out");
    Results results = {.figures = json_load_file("out/qa.json", 0, NULL)};
    ck_assert_int_gt(figure(&results, "tracks", "cluster_pull_y").entries, 10000);
    ASSERT_NEAR("tracks", "cluster_pull_y", 1, 0.1);
    ASSERT_NEAR("tracks", "cluster_pull_z", 1, 0.1);
    free_results(&results);
}
END_TEST

SUITE(qa_residuals, a_run_fills_the_pulls_from_the_trackers_residuals, fitted_hits_give_widths_on_every_axis,
      the_angle_follows_the_tracks_circle, a_huge_event_is_sampled_evenly,
      calibration_is_advised_if_enough_pulls_are_off)
