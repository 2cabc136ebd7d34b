/* The TRD: its error model against the published formulas, and the matching on generated events. */
#include "tests/support/helpers.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "display/scene/scene.h"
#include "display/scene/trd_layer.h"
#include "io/npz/track_file.h"
#include "io/o2/calibration.h"
#include "sim/toy/sim.h"
#include "tests/support/transform_files.h"

/* ---- the error model ---- */

static uint64_t tracklet_word(int stack, int layer, int row) {
    return (uint64_t)(30 * 4 + 6 * stack + layer) << 50 | (uint64_t)row << 45;
}

static void assert_covariance(TpcTrdMeasurement measured, double y_variance, double length, double degrees) {
    const double tilt = tan(degrees * M_PI / 180), c = 1 / (1 + tilt * tilt), z_variance = length * length / 12;
    ck_assert_double_eq_tol(measured.yy, c * (y_variance + tilt * tilt * z_variance), 1e-6);
    ck_assert_double_eq_tol(measured.yz, c * tilt * (z_variance - y_variance), 1e-6);
    ck_assert_double_eq_tol(measured.zz, c * (tilt * tilt * y_variance + z_variance), 1e-5);
}

static const float POINT[4] = {325.4f, 10, 100, 0.9f};
static const TpcTrdCrossing CROSSING = {
    .z = 98, .z_variance = 0.1f, .snp = 0.3f, .tgl = 0.5f, .tracklets_in_chamber = 20};

START_TEST(the_model_follows_the_field) {
    static const double TABLE[][9] = {{2.05, -0.0143, 0.0455, 0.001225, -0.0098, 0.0388, -0.1, 1.89, -0.4},
                                      {-2, 0.0143, 0.0455, 0.001225, 0.0098, 0.0388, 0.1, 1.89, 0.4},
                                      {5.00668, 0.125, 0.0961, 0.001681, 0.15, 0.1849, 0.13, 2.43, -0.58},
                                      {-5.00668, -0.14, 0.1156, 0.002209, -0.15, 0.2025, -0.15, 2.34, 0.56}};
    for (int i = 0; i < COUNT_OF(TABLE); i++) {
        const double *t = TABLE[i], snp = CROSSING.snp;
        const TpcTrdModel model = tpc_trd_model(&(TpcDetector){.bz = (float)t[0]});
        const TpcTrdMeasurement measured = tpc_trd_measure(&model, tracklet_word(1, 2, 5), POINT, &CROSSING);
        assert_covariance(measured, 0.04 * 0.04 + t[2] * pow(snp - t[1], 2), 8, -2);
        ck_assert_double_eq_tol(measured.dy_variance, t[3] + t[5] * pow(snp - t[4], 2), 1e-7);
        ck_assert_double_eq_tol(measured.expected_dy, t[6] + t[7] * snp + t[8] * snp * snp, 1e-6);
    }
    const TpcTrdModel other = tpc_trd_model(&(TpcDetector){.bz = 3});
    assert_covariance(tpc_trd_measure(&other, tracklet_word(1, 2, 5), POINT, &CROSSING), 1, 8, -2);
}
END_TEST

START_TEST(pad_rows_have_their_length_and_tilt) {
    static const double ROWS[][4] = {{0, 0, 3, 7.5}, {4, 1, 14, 7.5}, {3, 3, 1, 8.5}, {1, 4, 7, 9}, {1, 4, 15, 7.5},
                                     {0, 5, 0, 8.5}, {0, 5, 11, 9},   {2, 0, 11, 8},  {2, 3, 1, 9}};
    const TpcTrdModel model = {.y_error = 0.1f};
    for (int i = 0; i < COUNT_OF(ROWS); i++) {
        const uint64_t word = tracklet_word((int)ROWS[i][0], (int)ROWS[i][1], (int)ROWS[i][2]);
        assert_covariance(tpc_trd_measure(&model, word, POINT, &CROSSING), 0.01, ROWS[i][3],
                          (int)ROWS[i][1] % 2 ? 2 : -2);
    }
}
END_TEST

START_TEST(the_tilt_is_corrected_only_where_the_track_knows_its_z) {
    const TpcTrdModel model = tpc_trd_model(&(TpcDetector){.bz = 5});
    const uint64_t word = tracklet_word(1, 2, 5);
    TpcTrdCrossing far = CROSSING, vague = CROSSING;
    far.z = 91, vague.z_variance = 6;
    const TpcTrdMeasurement measured = tpc_trd_measure(&model, word, POINT, &CROSSING);
    ck_assert_double_eq_tol(measured.y, 10 + 2 * tan(2 * M_PI / 180), 1e-5);
    ck_assert_double_eq_tol(measured.z, 100 + 1.4 * 0.5, 1e-5);
    ck_assert_float_eq(tpc_trd_measure(&model, word, POINT, &far).y, 10);
    ck_assert_float_eq(tpc_trd_measure(&model, word, POINT, &vague).y, 10);
}
END_TEST

static bool measure_by_file(size_t layout, const double *values, size_t count, TpcTrdMeasurement *measured,
                            TpcError *error) {
    const Bytes file = zero_bytes(8 + layout);
    poke_u64(file, 0, layout);
    for (size_t i = 0; i < count; i++) poke_f32(file, 8 + 4 * i, values[i]);
    save_bytes("trdrecoparam.dump", file);
    CalibrationReport report;
    TpcDetector detector = tpc_detector_nominal();
    const bool ok = calibration_read(".", &detector, &report, error);
    const TpcTrdModel model = tpc_trd_model(&detector);
    *measured = tpc_trd_measure(&model, tracklet_word(1, 2, 5), POINT, &CROSSING);
    calibration_free(&detector);
    return ok;
}

START_TEST(a_file_replaces_the_model_of_the_field) {
    TpcError error;
    TpcTrdMeasurement measured;
    ASSERT_OK(
        measure_by_file(40, (double[]){0.01, 0.1, 0.2, 0.003, -0.1, 0.4, 0.05, 2, 0.5, 1.2}, 10, &measured, &error));
    assert_covariance(measured, 0.01 + 0.2 * 0.2 * 0.2, 8, -2);
    ck_assert_double_eq_tol(measured.dy_variance, 0.003 + 0.4 * 0.4 * 0.4, 1e-7);
    ck_assert_double_eq_tol(measured.expected_dy, 0.05 + 2 * 0.3 + 0.5 * 0.09, 1e-6);
    ck_assert_double_eq_tol(measured.z, 100.6, 1e-5);

    const double later[] = {0.1, 0.05, 0.02, 0.09, 0.006, 0.3, 0.13, 0.0068, 0.049, 0.00033, 0.00025, 1.4};
    const double slope = 0.3 / sqrt(0.91), dy_variance = 0.006 + 0.3 * 0.04 + 0.00025 * 20;
    const double pull = fabs(0.9 - 3 * slope) / sqrt(dy_variance);
    ASSERT_OK(measure_by_file(108, later, 12, &measured, &error));
    ck_assert_double_eq_tol(measured.expected_dy, 3 * slope, 1e-6);
    ck_assert_double_eq_tol(measured.dy_variance, dy_variance, 1e-7);
    assert_covariance(
        measured,
        pow(0.05 + 0.02 * slope, 2) + 0.09 * 0.04 + pow(0.0068 * pull * pull + 0.049 * pull, 2) + 0.00033 * 20, 8, -2);

    ck_assert(!measure_by_file(40, (double[]){0.01, 0.1, -1}, 3, &measured, &error));
    ASSERT_CONTAINS(error.message, "trdrecoparam.dump, offset 8: the TRD model's y_variance_by_snp is -1");
}
END_TEST

/* ---- matching ---- */

typedef struct {
    Event event;
    TpcDetector detector;
    TpcSettings *settings;
    TpcTracker *tracker;
} Bench;

/* Collisions so close that every track has several triggers to choose from. */
static SimOptions small_sample(void) {
    SimOptions options = sim_preset(SIM_DEMO);
    options.dndeta = 25, options.rate_khz = 150, options.loopers = 0, options.trd = true, options.trd_noise = 30;
    return options;
}

static Bench open_bench(SimOptions options, int threads) {
    TpcError error;
    Bench bench = {.detector = sim_detector(&options), .settings = tpc_settings_create()};
    ASSERT_OK(sim_event(&options, 0, &bench.event, &error));
    ASSERT_OK(bench.tracker =
                  tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = threads}, &error));
    return bench;
}

static void close_bench(Bench *bench) {
    tpc_tracker_destroy(bench->tracker);
    tpc_settings_destroy(bench->settings);
    event_free(&bench->event);
}

static const TpcTracks *track(const Bench *bench, const TpcEvent *event) {
    TpcError error;
    const TpcResult *result = tpc_track(bench->tracker, &bench->detector, bench->settings, event, 0, &error);
    ASSERT_OK(result);
    return &result->tracks;
}

static uint32_t particle_of(const Event *event, const TpcTracks *tracks, uint64_t i) {
    const uint32_t cluster = tracks->hit_cluster[(tracks->hit_offset[i] + tracks->hit_offset[i + 1]) / 2];
    return event->truth.labels[event->truth.label_start[cluster]];
}

typedef struct {
    int matched, right, wrong;
} Score;

static Score score(const Event *event, const TpcTracks *tracks) {
    Score sum = {0};
    for (uint64_t i = 0; i < tracks->count; i++) {
        sum.matched += tracks->trd_trigger[i] != TPC_NONE;
        for (uint64_t k = TPC_TRD_LAYERS * i; k < TPC_TRD_LAYERS * (i + 1); k++) {
            if (tracks->trd_tracklet[k] == TPC_NONE) continue;
            ck_assert_uint_ne(tracks->trd_trigger[i], TPC_NONE);
            ck_assert_int_eq(TPC_TRD_CHAMBER(event->tpc.trd.tracklets[tracks->trd_tracklet[k]]) % 6, (int)(k % 6));
            const bool right = event->truth.tracklet_labels[tracks->trd_tracklet[k]] == particle_of(event, tracks, i);
            sum.right += right, sum.wrong += !right;
        }
    }
    return sum;
}

static int signal_tracklets(const Event *event) {
    int count = 0;
    for (uint32_t i = 0; i < event->tpc.trd.tracklet_count; i++) count += event->truth.tracklet_labels[i] != TPC_NONE;
    return count;
}

START_TEST(tracks_get_their_own_tracklets) {
    SimOptions options = small_sample();
    options.triggered = _i == 1;
    options.bz = (double[]){-5.00668, 5.00668, 2, 0}[_i];
    if (_i == 3) options.trd_noise = 3; /* without a field nothing is known about the errors or the momentum */
    Bench bench = open_bench(options, 2);
    const Score sum = score(&bench.event, track(&bench, &bench.event.tpc));
    ck_assert_int_gt(sum.right, (_i < 2 ? 0.75 : 0.55) * signal_tracklets(&bench.event));
    ck_assert_int_lt(sum.wrong, 0.05 * sum.right);
    close_bench(&bench);
}
END_TEST

/* Batches of four and of eight lanes give each track other companions. */
START_TEST(every_backend_gives_the_same_matches) {
    TpcError error;
    Bench bench = open_bench(small_sample(), 1);
    const uint64_t hash = tpc_tracks_hash(track(&bench, &bench.event.tpc));
    setenv("TPCTRACK_CPU", "baseline", 1);
    for (TpcBackend backend = TPC_BACKEND_CPU; backend <= TPC_BACKEND_HIP; backend++) {
        char name[256];
        if (!tpc_device_name(backend, 0, name, sizeof name)) continue;
        tpc_tracker_destroy(bench.tracker);
        ASSERT_OK(bench.tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = backend, .threads = 3}, &error));
        ck_assert_uint_eq(tpc_tracks_hash(track(&bench, &bench.event.tpc)), hash);
    }
    close_bench(&bench);
}
END_TEST

static float last_point(const Event *event, const TpcTracks *tracks, uint64_t i, size_t axis) {
    const uint32_t *tracklet = tracks->trd_tracklet + TPC_TRD_LAYERS * (i + 1) - 1;
    while (*tracklet == TPC_NONE) tracklet--;
    return event->tpc.trd.points[4 * (size_t)*tracklet + axis];
}

START_TEST(a_match_gives_the_time_and_the_outer_end_and_changes_nothing_else) {
    TpcError error;
    TpcTracks before;
    Bench bench = open_bench(small_sample(), 2);
    TpcEvent without = bench.event.tpc;
    without.trd = (TpcTrdData){0};
    ASSERT_OK(track_file_write("before.npz", track(&bench, &without), NULL, &error));
    ASSERT_OK(track_file_read("before.npz", NULL, &before, &error));
    ck_assert_ptr_null(before.trd_trigger);
    const TpcTracks *after = track(&bench, &bench.event.tpc);
    ck_assert_uint_eq(after->count, before.count);
    ck_assert_mem_eq(after->hit_cluster, before.hit_cluster, before.hit_count * sizeof(uint32_t));
    int matched = 0, placed = 0;
    for (uint64_t i = 0; i < after->count; i++) {
        if (after->trd_trigger[i] == TPC_NONE) {
            ck_assert(after->time0[i] == before.time0[i] && after->outer_x[i] == before.outer_x[i]);
            ck_assert_mem_eq(after->param + 5 * i, before.param + 5 * i, 5 * sizeof(float));
            continue;
        }
        ck_assert_float_eq_tol(after->outer_x[i], last_point(&bench.event, after, i, 0), 1e-3f);
        ck_assert_float_eq_tol(after->outer_param[5 * i], last_point(&bench.event, after, i, 1), 1);
        ck_assert_float_eq_tol(after->outer_param[5 * i + 1], last_point(&bench.event, after, i, 2), 8);
        ck_assert_float_eq(after->param[5 * i + 4], before.param[5 * i + 4]);
        const McParticle *mc = &bench.event.truth.particles[particle_of(&bench.event, after, i)];
        ck_assert(after->time0_range[2 * i] == after->time0[i] && after->time0_range[2 * i + 1] == after->time0[i]);
        matched++;
        placed += fabsf(after->time0[i] - mc->time0) < 0.02f && fabsf(after->param[5 * i + 1] - mc->z) < 3;
    }
    ck_assert_int_gt(matched, 50);
    ck_assert_int_gt(placed, 0.95 * matched);
    ASSERT_OK(tpc_settings_set(bench.settings, "trd", "0", &error));
    ck_assert_uint_eq(tpc_tracks_hash(track(&bench, &bench.event.tpc)), tpc_tracks_hash(&before));
    track_file_free(&before);
    close_bench(&bench);
}
END_TEST

START_TEST(the_systematic_error_is_in_the_outer_covariance_of_a_match) {
    TpcError error;
    Bench bench = open_bench(small_sample(), 2);
    float variances[2][2];
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(tpc_settings_set(bench.settings, "error_systematic", run ? "0.5" : "0", &error));
        const TpcTracks *tracks = track(&bench, &bench.event.tpc);
        uint64_t i = 0;
        while (tracks->trd_trigger[i] == TPC_NONE) ck_assert_uint_lt(++i, tracks->count);
        variances[run][0] = tracks->outer_cov[15 * i];
        variances[run][1] = tracks->outer_cov[15 * i + 2];
    }
    for (int axis = 0; axis < 2; axis++) ck_assert_float_eq_tol(variances[1][axis] - variances[0][axis], 0.25F, 1e-5F);
    close_bench(&bench);
}
END_TEST

START_TEST(a_masked_trigger_is_left_alone_and_the_order_of_triggers_is_free) {
    Bench bench = open_bench(small_sample(), 2);
    TpcEvent event = bench.event.tpc;
    ck_assert_uint_eq(event.trd.trigger_count, 4);
    const Score all = score(&bench.event, track(&bench, &event));

    /* Empty triggers, far too late and too early, come before and between the real ones. */
    const float *time = event.trd.trigger_time;
    const int32_t *first = event.trd.trigger_first;
    uint8_t used[] = {1, 1, 1, 1, 1, 1};
    event.trd.trigger_time = (float[]){1e30f, time[0], time[1], -5000, time[2], time[3]};
    event.trd.trigger_first = (int32_t[]){0, first[0], first[1], first[2], first[2], first[3]};
    event.trd.trigger_used = used;
    event.trd.trigger_count = 6;
    ck_assert_int_eq(score(&bench.event, track(&bench, &event)).right, all.right);

    used[2] = 0;
    const TpcTracks *tracks = track(&bench, &event);
    for (uint64_t i = 0; i < tracks->count; i++) ck_assert_uint_ne(tracks->trd_trigger[i], 2);
    const Score fewer = score(&bench.event, tracks);
    ck_assert(fewer.right < 0.9 * all.right && fewer.right > 0.6 * all.right);
    event.trd.trigger_count = 0;
    ck_assert_int_eq(score(&bench.event, track(&bench, &event)).matched, 0);
    close_bench(&bench);
}
END_TEST

START_TEST(a_space_point_counts_at_its_own_x) {
    Bench bench = open_bench(small_sample(), 2);
    const Score nominal = score(&bench.event, track(&bench, &bench.event.tpc));
    /* Each moves 2 cm along its own direction, which its deflection tells well enough. */
    float *points = (float *)bench.event.tpc.trd.points;
    for (size_t i = 0; i < bench.event.tpc.trd.tracklet_count; i++) {
        const float snp = (sqrtf(fmaxf(2.35f * 2.35f + 2.2f * (points[4 * i + 3] + 0.135f), 0)) - 2.35f) / 1.1f;
        points[4 * i] -= 2;
        points[4 * i + 1] -= 2 * snp / sqrtf(fmaxf(1 - snp * snp, 0.3f));
    }
    ck_assert_int_gt(score(&bench.event, track(&bench, &bench.event.tpc)).right, 0.93 * nominal.right);
    close_bench(&bench);
}
END_TEST

/* The mean over matched tracks of the outer variance of tan(lambda), per (q/pT)^2. */
static double outer_scattering(const TpcTracks *tracks) {
    double sum = 0, count = 0;
    for (uint64_t i = 0; i < tracks->count; i++)
        if (tracks->trd_trigger[i] != TPC_NONE)
            sum += tracks->outer_cov[15 * i + 9] / pow(tracks->outer_param[5 * i + 4], 2), count++;
    return sum / count;
}

START_TEST(a_material_table_replaces_the_mean_budget) {
    TpcError error;
    Bench bench = open_bench(small_sample(), 2);
    const double mean = outer_scattering(track(&bench, &bench.event.tpc));
    const double ratios[] = {1, 4};
    for (int i = 0; i < COUNT_OF(ratios); i++) {
        /* At a ratio of 1, about what the mean budget has. */
        const TpcMaterialCell wall = {0.026f, (float)(ratios[i] * 0.03 / 35)},
                              chambers = {0.083f, (float)(ratios[i] * 0.035 / 12.6)};
        const int16_t slice = 0;
        const TpcMaterialLayer layers[] = {{255 * 255, 290 * 290, 500, 1, 1, 1, &slice, &wall},
                                           {290 * 290, 380 * 380, 500, 1, 1, 1, &slice, &chambers}};
        TpcMaterial *material = tpc_material_create(layers, 2, &error);
        ASSERT_OK(bench.detector.material = material);
        ck_assert_double_eq_tol(outer_scattering(track(&bench, &bench.event.tpc)) / mean, ratios[i], 0.25 * ratios[i]);
        tpc_material_destroy(material);
    }
    close_bench(&bench);
}
END_TEST

START_TEST(a_refit_does_not_start_from_the_trd) {
    TpcError error;
    TpcTracks stored;
    Bench bench = open_bench(small_sample(), 2);
    ASSERT_OK(track_file_write("tracks.npz", track(&bench, &bench.event.tpc), NULL, &error));
    ASSERT_OK(track_file_read("tracks.npz", NULL, &stored, &error));
    ASSERT_OK(tpc_settings_set(bench.settings, "refit_reset", "0", &error));
    const TpcResult *result =
        tpc_refit(bench.tracker, &bench.detector, bench.settings, &bench.event.tpc, &stored, &error);
    ASSERT_OK(result);
    ck_assert_ptr_null(result->tracks.trd_trigger);
    double change = 0, matched = 0;
    for (uint64_t i = 0; i < stored.count; i++)
        if (stored.trd_trigger[i] != TPC_NONE)
            change += fabsf(result->tracks.param[5 * i + 4] / stored.param[5 * i + 4] - 1), matched++;
    ck_assert_double_lt(change / matched, 0.003);
    track_file_free(&stored);
    close_bench(&bench);
}
END_TEST

START_TEST(inconsistent_trd_data_is_refused) {
    TpcError error;
    Bench bench = open_bench(small_sample(), 1);
    TpcEvent event = bench.event.tpc;
    event.trd.trigger_first = (int32_t[]){0, 5, 4, 9};
    ck_assert(!tpc_track(bench.tracker, &bench.detector, bench.settings, &event, 0, &error));
    ASSERT_CONTAINS(error.message, "TRD trigger 1 cannot have the tracklets from 5 up to 4");
    event = bench.event.tpc;
    event.trd.trigger_count = 1;
    ck_assert(!tpc_track(bench.tracker, &bench.detector, bench.settings, &event, 0, &error));
    ASSERT_CONTAINS(error.message, "they must be sorted by chamber");
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
    ASSERT_OK(tpc_settings_set(bench.settings, "trd", "0", &error));
    ck_assert_ptr_null(track(&bench, &event)->trd_trigger);
    close_bench(&bench);
}
END_TEST

/* The file ends with the one trigger's time, its first tracklet and its flag, each after an id and a count. */
START_TEST(a_file_gets_the_same_check) {
    shell_ok("tpctrack generate data --collisions 1 --dndeta 5 --trd && f=data/event.0.dump && "
             "printf '\\377\\377' | dd of=$f bs=1 seek=$(($(wc -c <$f) - 23)) conv=notrunc");
    shell_fails("tpctrack run data --set trd=0", 2, "event.0.dump: the time of TRD trigger 0 is not a finite number");
}
END_TEST

#ifdef TPC_HAS_DISPLAY
START_TEST(the_viewer_marks_every_tracklet) {
    TpcError error;
    Bench bench = open_bench(small_sample(), 2);
    const TpcResult *result = tpc_track(bench.tracker, &bench.detector, bench.settings, &bench.event.tpc,
                                        TPC_WANT_CLUSTER_OWNERS | TPC_WANT_HISTORY, &error);
    HistoryIndex index;
    Scene *scene = malloc(sizeof *scene);
    ASSERT_OK(result && history_index_open(&index, &bench.detector, &bench.event, result, &error) &&
              scene_open(scene, &index, &error));
    Drawing *drawing = &scene->layers[LAYER_TRD];
    drawing_reset(drawing, FULL_COVERAGE);
    build_trd(&scene->source, drawing);
    int attached = 0, unattached = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (size_t i = 0; i < drawing->points.spans[bucket].count; i++) {
            const Vertex *vertex = &drawing->points.vertices[bucket][i];
            ck_assert_double_eq_tol(hypot(vertex->x, vertex->y) / STEPS_PER_CM, 334, 35);
            *(vertex->style >> 4 == MARK_DOT ? &unattached : &attached) += 1;
        }
    const Score sum = score(&bench.event, &result->tracks);
    ck_assert_int_eq(attached, sum.right + sum.wrong);
    ck_assert_int_le(abs(attached + unattached - (int)bench.event.tpc.trd.tracklet_count), 10); /* some are shared */
    scene_close(scene);
    free(scene);
    history_index_close(&index);
    close_bench(&bench);
}
END_TEST
#endif

static double figure(const json_t *qa, const char *name) {
    return json_real_value(json_object_get(json_object_get(json_object_get(qa, "stages"), name), "value"));
}

START_TEST(run_reaches_the_target_and_writes_the_matches) {
    TpcError error;
    shell_ok(
        "tpctrack generate data --preset demo --loopers 0 --trd-noise 30 && tpctrack run data --tracks --qa -o out");
    json_t *qa = json_load_file("out/qa.json", 0, NULL);
    ck_assert_double_gt(figure(qa, "trd_efficiency"), 85);
    ck_assert(figure(qa, "trd_wrong") > 0 && figure(qa, "trd_wrong") < 5);
    TpcTracks tracks;
    ASSERT_OK(track_file_read("out/tracks.0.npz", NULL, &tracks, &error));
    double matched = 0;
    for (uint64_t i = 0; i < tracks.count; i++) matched += tracks.trd_trigger[i] != TPC_NONE;
    ck_assert_double_eq_tol(100 * matched / (double)tracks.count, figure(qa, "trd_matched"), 1e-9);
    int first = 0;
    while (tracks.trd_trigger[first] == TPC_NONE) first++;
    const Outcome explained = shell_ok("tpctrack explain data --track %d", first);
    ASSERT_CONTAINS(explained.out, string_format("TRD: trigger %u, layers", tracks.trd_trigger[first]).text);
    track_file_free(&tracks);
    json_decref(qa);

    shell_ok("head -c 16 /dev/zero > data/matlut.dump");
    const Outcome refused = shell("tpctrack run data");
    ck_assert_int_eq(refused.status, 2);
    ASSERT_CONTAINS(refused.err, "matlut.dump, offset 0: unknown layout 0");
}
END_TEST

Suite *trd_suite(void) {
    Suite *suite = suite_create("trd");
    TCase *tests = add_case(suite);
    tcase_add_loop_test(tests, tracks_get_their_own_tracklets, 0, 4);
    ADD_TESTS(tests, the_model_follows_the_field, pad_rows_have_their_length_and_tilt,
              the_tilt_is_corrected_only_where_the_track_knows_its_z, a_file_replaces_the_model_of_the_field,
              a_match_gives_the_time_and_the_outer_end_and_changes_nothing_else,
              a_masked_trigger_is_left_alone_and_the_order_of_triggers_is_free, a_space_point_counts_at_its_own_x,
              the_systematic_error_is_in_the_outer_covariance_of_a_match, a_material_table_replaces_the_mean_budget,
              a_refit_does_not_start_from_the_trd, inconsistent_trd_data_is_refused, a_file_gets_the_same_check,
              every_backend_gives_the_same_matches, run_reaches_the_target_and_writes_the_matches);
#ifdef TPC_HAS_DISPLAY
    ADD_TESTS(tests, the_viewer_marks_every_tracklet);
#endif
    return suite;
}
