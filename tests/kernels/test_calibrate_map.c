/* The distortion map's scale and errors: what the settings do, and their fit to primaries. */
#include "tests/support/helpers.h"
#include "tests/support/plain_map.h"
#include "tests/support/plain_model.h"
#include "tests/support/sketch.h"

#include "api/calibrate_map.h"
#include "model/fit/map.h"

/* Shifts of up to 3 cm in x and 1.5 cm in y, times the weight. They fade outward. */
static TpcDistortion *map_of_weight(float weight) {
    static PlainMap map;
    for (int row = 0; row < TPC_ROWS; row++) {
        const float shift = 3 * expf((float)-row / 60);
        shift_plain_row(&map, row, 0, shift);
        shift_plain_row(&map, row, 1, shift / 2);
    }
    return plain_distortion(&map, weight);
}

/* One tracker meets two maps and two scales, so its scaled copy has to follow both. */
START_TEST(the_scale_acts_as_the_maps_weight) {
    sketch_begin();
    sketch_fly((Flight){.z = 5, .phi = 50 * DEGREE, .tgl = 0.3, .qpt = 0.5, .time0 = 300});
    sketch_finish();
    TpcDistortion *maps[] = {map_of_weight(0.25f), map_of_weight(0.5f), map_of_weight(1)};
    const struct {
        int map;
        double scale;
    } runs[] = {{0, 1}, {1, 0.5}, {2, 0.25}, {2, 0.5}, {1, 1}};
    uint64_t hashes[COUNT_OF(runs)];
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(NULL, &error);
    for (int i = 0; i < COUNT_OF(runs); i++) {
        trial.detector.distortion = maps[runs[i].map];
        trial_set("distortion_scale", runs[i].scale);
        const TpcResult *result = tpc_track(tracker, &trial.detector, trial.settings, trial.event, 0, &error);
        REQUIRE(result && result->tracks.count == 1);
        hashes[i] = tpc_tracks_hash(&result->tracks);
    }
    ck_assert(hashes[0] == hashes[1] && hashes[1] == hashes[2]);
    ck_assert(hashes[2] != hashes[3] && hashes[3] == hashes[4]);
    tpc_tracker_destroy(tracker);
    for (int i = 0; i < COUNT_OF(maps); i++) tpc_distortion_destroy(maps[i]);
}
END_TEST

/* A radial track at half the drift length, given at the first row. The nodes' parabolas have the slopes -3/2, 2 and
 * -1/2 there, and the bends 1, -2 and 1; their lines have values 5/6, 1/3 and -1/6, and slopes -1/2, 0 and 1/2. */
START_TEST(the_maps_errors_enter_the_covariance) {
    sketch_begin();
    const double first = trial.detector.rows[0].x, last = trial.detector.rows[TPC_ROWS - 1].x;
    const double spacing = (last - first) / 2, middle2 = pow(first / (first + spacing), 2),
                 last2 = pow(first / last, 2);
    trial.detector.continuous = false;
    sketch_fly((Flight){.z = -trial.detector.drift_length / 2, .phi = 50 * DEGREE, .qpt = 0.001});
    trial_set("reference_x", first);
    const TpcTracks plain = sketch_track()->tracks;
    trial_set("error_map_x", 0.7), trial_set("error_map_y", 0.2), trial_set("error_map_z", 0.1);
    const TpcTracks wider = trial_track()->tracks;
    ck_assert_mem_eq(wider.param, plain.param, PARAMETERS * sizeof *plain.param);
    const double in_y = 0.2 * 0.2 / 2, in_z = 0.1 * 0.1 / 2, bend = 2.99792458e-4 * trial.detector.bz;
#define ASSERT_ADDED(array, i, j, value)                                                                               \
    ck_assert_double_eq_tol((wider.array[triangle(i, j)] - plain.array[triangle(i, j)]) / (value), 1, 0.01)
    ASSERT_ADDED(cov, P_Y, P_Y, in_y);
    ASSERT_ADDED(cov, P_Y, P_SNP, in_y * -1.5 / spacing);
    ASSERT_ADDED(cov, P_Y, P_QPT, in_y / (spacing * spacing * -bend));
    ASSERT_ADDED(cov, P_SNP, P_SNP, in_y * (2.25 + 4 * middle2 + 0.25 * last2) / (spacing * spacing));
    ASSERT_ADDED(cov, P_QPT, P_QPT, in_y * (1 + 4 * middle2 + last2) / pow(spacing * spacing * bend, 2));
    ASSERT_ADDED(cov, P_Z, P_Z, in_z * (25 + 4 * middle2 + last2) / 36);
    ASSERT_ADDED(cov, P_TGL, P_TGL, in_z * (1 + last2) / (4 * spacing * spacing));
    ASSERT_ADDED(outer_cov, P_Y, P_Y, in_y * last2);
}
END_TEST

/* ---- fits to invented misses ---- */

enum { PRIMARIES = 3000 };
static const double OWN_ERROR = 0.2, MISS_PER_SCALE = 6;

typedef struct {
    double scale_change;
    double waves[MAP_AXES]; /* the r.m.s. (cm) of shifts that vary smoothly around the TPC */
    double beam_x;
    double own_error_excess; /* a share that the variances do not know of */
    bool lacks_collisions;
} Planted;

/* A tenth of them come from decays. The misses along the beam have an offset for each side. */
static Primaries draw_primaries(Planted planted) {
    static Primary at[PRIMARIES];
    static float scratch[PRIMARIES];
    Random random = 1;
    for (int i = 0; i < PRIMARIES; i++) {
        const double phi = random_between(&random, -M_PI, M_PI), tgl = random_between(&random, 0, 1.5);
        const double wave[MAP_AXES] = {sin(2 * phi), sin(3 * phi), cos(4 * phi)};
        const double responses[MISS_AXES][MAP_AXES] = {{0, 1, 0}, {tgl, 0, 1}};
        at[i] = (Primary){
            .misses = {{.by = {[BY_SCALE] = MISS_PER_SCALE, [BY_BEAM_X] = sin(phi)}}, {.by = {[BY_SCALE] = 5 * tgl}}},
            .place = {(float)(85 * tgl), (float)(85 * cos(phi)), (float)(85 * sin(phi))},
            .side = i % 2 ? 1 : -1,
            .vertex = planted.lacks_collisions ? NONE : i % 2};
        for (int axis = 0; axis < MISS_AXES; axis++) {
            Miss *miss = &at[i].misses[axis];
            const double error = OWN_ERROR * (i / 2 % 10 ? 1 + planted.own_error_excess : 15);
            miss->variance = OWN_ERROR * OWN_ERROR;
            miss->value = error * random_gauss(&random) - planted.scale_change * miss->by[BY_SCALE] +
                          planted.beam_x * miss->by[BY_BEAM_X] + (axis == ALONG ? at[i].side : 0);
            for (int k = 0; k < MAP_AXES; k++) {
                miss->value += responses[axis][k] * planted.waves[k] * M_SQRT2 * wave[k];
                miss->map_variance[k] = responses[axis][k] * responses[axis][k];
            }
        }
    }
    return (Primaries){at, PRIMARIES, scratch};
}

/* The errors start from 9 cm, so that a fit which sets none shows. */
static TpcSettings fit_to(Planted planted, int count) {
    static Geometry geometry;
    PlainModel start = plain_model();
    start.settings.error_map_x = start.settings.error_map_y = start.settings.error_map_z = 9;
    Context ctx = describe_context(&start.detector, &start.settings, &geometry);
    Primaries primaries = draw_primaries(planted);
    primaries.count = count;
    ctx.settings.distortion_scale += (float)fit_scale_change(&primaries);
    ck_assert(fit_map_errors(&primaries, &ctx));
    return ctx.settings;
}

START_TEST(planted_scale_and_errors_are_recovered) {
    ck_assert_double_eq_tol(fit_to((Planted){.scale_change = -0.1}, PRIMARIES).distortion_scale, 0.9, 0.003);
    const TpcSettings fitted = fit_to((Planted){.scale_change = 0.1, .waves = {0.25, 0.15, 0.2}}, PRIMARIES);
    ck_assert(fitted.distortion_scale > 1.08 && fitted.distortion_scale < 1.1);
    ck_assert_double_eq_tol(fitted.error_map_x, 0.25, 0.04);
    ck_assert_double_eq_tol(fitted.error_map_y, 0.15, 0.04);
    ck_assert_double_eq_tol(fitted.error_map_z, 0.2, 0.04);
}
END_TEST

START_TEST(neither_the_beam_nor_scattering_is_taken_for_the_map) {
    const TpcSettings fitted = fit_to((Planted){.beam_x = 0.4, .own_error_excess = 1}, PRIMARIES);
    ck_assert(fitted.distortion_scale == 1);
    ck_assert(fitted.error_map_x == 0 && fitted.error_map_y == 0 && fitted.error_map_z == 0);
}
END_TEST

/* Independent misses would make this change a matter of ten standard errors. */
START_TEST(a_change_that_smooth_errors_could_give_is_not_made) {
    const TpcSettings fitted = fit_to((Planted){.scale_change = 0.015, .waves = {0.5, 0.5, 0.5}}, PRIMARIES);
    ck_assert(fitted.distortion_scale == 1);
}
END_TEST

START_TEST(without_collisions_the_errors_are_alike_and_few_tracks_change_nothing) {
    const Planted planted = {.scale_change = 0.2, .waves = {0, 0.2, 0}, .lacks_collisions = true};
    TpcSettings fitted = fit_to(planted, PRIMARIES);
    ck_assert_double_eq_tol(fitted.distortion_scale, 1.19, 0.015);
    ck_assert_double_eq_tol(fitted.error_map_y, 0.2, 0.04);
    ck_assert(fitted.error_map_x == fitted.error_map_y && fitted.error_map_z == fitted.error_map_y);
    fitted = fit_to(planted, 90);
    ck_assert(fitted.distortion_scale == 1 && fitted.error_map_y == 9);
}
END_TEST

/* ---- with the tracker ---- */

START_TEST(the_scale_of_a_weak_map_is_found_and_a_right_one_kept) {
    SimOptions options = sim_preset(SIM_PLAIN);
    options.collisions = 1, options.dndeta = 250, options.loopers = 0;
    TpcDetector real = sim_detector(&options);
    TpcDistortion *right = map_of_weight(1), *weak = map_of_weight(0.8f);
    real.distortion = right;
    options.calibration = &real;
    trial_begin_generated(options);
    TpcError error;
    const CalibrationInput input = {tpc_tracker_create(NULL, &error), &trial.detector, &trial.event, 1};
    static Geometry geometry;
    for (int is_weak = 0; is_weak < 2; is_weak++) {
        trial.detector.distortion = is_weak ? weak : right;
        Context ctx = describe_context(&trial.detector, trial.settings, &geometry);
        ASSERT_OK(calibrate_map(&input, &ctx, &error));
        ck_assert_double_eq_tol(ctx.settings.distortion_scale, is_weak ? 1.25 : 1, is_weak ? 0.03 : 1e-6);
        ck_assert(ctx.settings.error_map_y == 0);
    }
    tpc_tracker_destroy(input.tracker);
    tpc_distortion_destroy(right);
    tpc_distortion_destroy(weak);
}
END_TEST

SUITE(calibrate_map, the_scale_acts_as_the_maps_weight, the_maps_errors_enter_the_covariance,
      planted_scale_and_errors_are_recovered, neither_the_beam_nor_scattering_is_taken_for_the_map,
      a_change_that_smooth_errors_could_give_is_not_made,
      without_collisions_the_errors_are_alike_and_few_tracks_change_nothing,
      the_scale_of_a_weak_map_is_found_and_a_right_one_kept)
