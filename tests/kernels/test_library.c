/* The library in a host program that has habits of its own, or makes mistakes. */
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "backend/amd_cards.h"
#include "backend/choice.h"
#include "io/output.h"
#include "math/root.h"
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

static TpcTracker *cpu_tracker(void) {
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = 2}, &error);
    ASSERT_OK(tracker);
    return tracker;
}

static void draw_event(void) {
    sketch_begin();
    for (int i = 0; i < TPC_SECTORS / 2; i++)
        sketch_fly((Flight){.phi = (20 * i + 10) * DEGREE, .tgl = 0.1 + 0.03 * i, .qpt = 0.1 * i - 1});
    sketch_finish();
}

static uint64_t hash_of(const TpcResult *result, const TpcError *error) {
    ck_assert_msg(result, "%s", error->message);
    ck_assert_uint_ge(result->tracks.count, TPC_SECTORS / 2);
    return tpc_tracks_hash(&result->tracks);
}

static uint64_t track(TpcTracker *tracker, const TpcSettings *settings, const TpcEvent *event) {
    TpcError error;
    return hash_of(tpc_track(tracker, &trial.detector, settings, event, 0, &error), &error);
}

static uint64_t refit(TpcTracker *tracker, const TpcEvent *event, const TpcTracks *tracks) {
    TpcError error;
    return hash_of(tpc_refit(tracker, &trial.detector, NULL, event, tracks, &error), &error);
}

START_TEST(any_part_of_a_result_may_be_the_next_input) {
    draw_event();
    trial_set("compress", 1);
    setenv("TPCTRACK_DEBUG", "garbage", 1);
    TpcTracker *own = cpu_tracker(), *other = cpu_tracker();
    for (int part = 0; part < 4; part++) {
        TpcError error;
        const unsigned want = TPC_WANT_HISTORY | TPC_WANT_CLUSTERS;
        const TpcResult *result = tpc_track(own, &trial.detector, trial.settings, trial.event, want, &error);
        ASSERT_OK(result);
        const TpcEvent packed = {.input = TPC_INPUT_COMPRESSED, .compressed = result->compressed};
        const TpcEvent *event = part == 3 ? &packed : result->clusters;
        const TpcTracks *tracks = part == 0 ? &result->tracks : &result->history.sector_tracks;
        const uint64_t expected = part < 2 ? refit(other, event, tracks) : track(other, NULL, event);
        ck_assert_uint_eq(part < 2 ? refit(own, event, tracks) : track(own, NULL, event), expected);
    }
    tpc_tracker_destroy(own);
    tpc_tracker_destroy(other);
}

static void assert_refused(const TpcDetector *detector, const TpcEvent *event, const TpcTracks *tracks,
                           const char *cause) {
    TpcError error;
    TpcTracker *tracker = cpu_tracker();
    ck_assert_ptr_null(tracks ? tpc_refit(tracker, detector, NULL, event, tracks, &error)
                              : tpc_track(tracker, detector, NULL, event, 0, &error));
    ck_assert_int_eq(error.status, TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, cause);
    tpc_tracker_destroy(tracker);
}

START_TEST(a_callers_detector_is_checked) {
    static float gains[TPC_SECTORS * TPC_SECTOR_PADS];
    static const TpcEvent digits = {.input = TPC_INPUT_DIGITS};
    TpcDetector detector = tpc_detector_nominal();
    detector.pad_gains = gains;
    const float bad[] = {NAN, -1, INFINITY, 1001};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        gains[35 * TPC_SECTOR_PADS + 14559] = bad[i];
        assert_refused(&detector, &digits, NULL, "the gain factor of pad 14559 of sector 35");
    }
    TpcTrdModel model = tpc_trd_model(&detector);
    model.dy_variance = -1;
    detector.trd_model = &model;
    assert_refused(&detector, &digits, NULL, "the TRD model's dy_variance is -1");
    detector.cluster_rules = (TpcClusterRules)3;
    assert_refused(&detector, &digits, NULL, "the number of the cluster finder's rules is 3");
    detector.frame_bins = -1;
    assert_refused(&detector, &digits, NULL, "the length of a time frame in time bins is -1");

    TpcError error;
    ck_assert(!tpc_material_create(&(TpcMaterialLayer){1, 2, 3, 1, 1, 1, NULL, NULL}, 1, &error));
    ASSERT_CONTAINS(error.message, "lacks its slices or cells");
    static const TpcSpline splines[TPC_PLANES];
    const float knots[] = {0, 1};
    const TpcDistortionMap map = {
        .grids = &(TpcSplineGrid){{2, 2}, {knots, knots}}, .grid_count = 1, .splines = {splines}};
    TpcDistortion *distortion;
    ck_assert(!tpc_distortion_create(&map, 1, &distortion, &error));
    ASSERT_CONTAINS(error.message, "the forward spline of sector 0, row 0 has no values");
    ck_assert(!tpc_tracker_create(&(TpcTrackerOptions){.backend = (TpcBackend)9}, &error));
    ASSERT_CONTAINS(error.message, "there is no backend 9");
}

START_TEST(a_callers_trd_data_and_tracks_are_checked) {
    draw_event();
    TpcEvent event = *trial.event;
    float point[4] = {300, NAN}, time = INFINITY;
    event.trd = (TpcTrdData){1, 1, (uint64_t[]){0}, point, &time, (int32_t[]){0}, (uint8_t[]){1}};
    assert_refused(&trial.detector, &event, NULL, "TRD space point 0 is not a finite number");
    point[1] = 0;
    assert_refused(&trial.detector, &event, NULL, "the time of TRD trigger 0 is not a finite number");

    TpcTracks tracks = trial_track()->tracks;
    tracks.side[1] = 2;
    assert_refused(&trial.detector, trial.event, &tracks, "row 1 of 'side' is 2");
    tracks.mass = NULL;
    assert_refused(&trial.detector, trial.event, &tracks, "lack the array mass");
    tracks.time0[2] = NAN;
    assert_refused(&trial.detector, trial.event, &tracks, "row 2 of 'time0' cannot hold nan");
}

START_TEST(the_trackers_own_clusters_calibrate_as_a_copy_does) {
    SimOptions options = sim_preset(SIM_CENTRAL);
    options.dndeta = 100;
    trial_begin_generated(options);
    const TpcEvent *given = trial.event;
    trial_set("compress", 1);
    const TpcEvent packed = {.input = TPC_INPUT_COMPRESSED, .compressed = trial_track()->compressed};
    setenv("TPCTRACK_DEBUG", "garbage", 1);
    TpcTracker *trackers[2] = {cpu_tracker(), cpu_tracker()};
    TpcError error;
    const TpcResult *found = tpc_find_clusters(trackers[1], &trial.detector, NULL, &packed, 0, &error);
    ASSERT_OK(found && found->cluster_count == given->plane_start[TPC_PLANES]);
    const TpcEvent *own = found->clusters;
    TpcCalibrationReport reports[2];
    for (int i = 0; i < 2; i++) {
        TpcSettings *settings = tpc_settings_create();
        ASSERT_OK(tpc_calibrate(trackers[i], &trial.detector, settings, &own, 1, &reports[i], &error));
        tpc_settings_destroy(settings);
        tpc_tracker_destroy(trackers[i]);
    }
    ck_assert_uint_eq(reports[1].hits, reports[0].hits);
    ck_assert_mem_eq(&reports[1].after, &reports[0].after, sizeof(TpcPulls));
}

START_TEST(traps_and_rounding_modes_change_nothing_and_stay) {
    enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };
    draw_event();
    TpcTracker *plain = cpu_tracker();
    const uint64_t expected = track(plain, NULL, trial.event);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(TRAPS);
    fesetround(FE_UPWARD);
    const int traps = fegetexcept();
    TpcTracker *tracker = cpu_tracker();
    ck_assert_uint_eq(track(tracker, NULL, trial.event), expected);
    ck_assert(!tpc_settings_set(trial.settings, "merge_chi2", "1e999", NULL));
    ck_assert(fegetexcept() == traps && fegetround() == FE_UPWARD && !fetestexcept(TRAPS));
    fesetenv(FE_DFL_ENV);
    tpc_tracker_destroy(tracker);
    tpc_tracker_destroy(plain);
}

START_TEST(numbers_have_a_point_in_any_locale) {
    write_text("source", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    write_text("letters", "<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n");
    shell("localedef -c -f ./letters -i ./source ./comma");
    setenv("LOCPATH", ".", 1);
    ck_assert(setlocale(LC_NUMERIC, "comma"));
    TpcError error;
    TpcSettings *settings = tpc_settings_create();
    ASSERT_OK(tpc_settings_set(settings, "merge_chi2", "25.5", &error));
    char text[16];
    tpc_settings_format(settings, tpc_setting_find("merge_chi2"), text, sizeof text);
    ck_assert_str_eq(text, "25.5");
    ck_assert_str_eq(string_format("%.1f", 25.5).text, "25,5");
    tpc_settings_destroy(settings);
    setlocale(LC_NUMERIC, "C");
}

START_TEST(missing_arguments_and_settings_do_no_harm) {
    draw_event();
    TpcError error;
    TpcTracker *tracker = cpu_tracker();
    TpcSettings *defaults = tpc_settings_create();
    ck_assert_uint_eq(track(tracker, NULL, trial.event), track(tracker, defaults, trial.event));
    for (int i = 0; i < tpc_setting_count(); i++) REQUIRE(tpc_settings_get(NULL, i) == tpc_settings_get(defaults, i));
    for (int index = -1; index <= tpc_setting_count(); index += tpc_setting_count() + 1) {
        char text[8] = "stale";
        tpc_settings_format(defaults, index, text, sizeof text);
        ck_assert(isnan(tpc_settings_get(defaults, index)) && !*text);
    }
    ck_assert(!tpc_settings_set(NULL, "dedx", "0", &error) && !tpc_settings_set(defaults, NULL, "0", &error) &&
              !tpc_settings_set(defaults, "dedx", NULL, &error) && tpc_setting_find(NULL) == -1);
    ck_assert(!tpc_track(NULL, &trial.detector, NULL, trial.event, 0, &error) && strstr(error.message, "'tracker'"));
    ck_assert(!tpc_track(tracker, NULL, NULL, trial.event, 0, &error) && strstr(error.message, "'detector'"));
    ck_assert(!tpc_find_clusters(tracker, &trial.detector, NULL, NULL, 0, &error) && strstr(error.message, "'event'"));
    ck_assert(!tpc_refit(tracker, &trial.detector, NULL, trial.event, NULL, &error) && error.status == TPC_BAD_INPUT);
    tpc_settings_destroy(defaults);
    tpc_tracker_destroy(tracker);
}

START_TEST(threads_that_cannot_start_are_a_lack_of_resources) {
    pthread_attr_t usual, vast;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&vast);
    pthread_attr_setstacksize(&vast, (size_t)1 << 60);
    pthread_setattr_default_np(&vast);
    TpcError error;
    const TpcTracker *tracker =
        tpc_tracker_create(&(TpcTrackerOptions){.backend = TPC_BACKEND_CPU, .threads = 3}, &error);
    pthread_setattr_default_np(&usual);
    ck_assert(!tracker && error.status == TPC_NO_RESOURCE);
    ASSERT_CONTAINS(error.message, "only 1 of 3 threads could start");
}

/* ---- cards that cannot be used ---- */

static Backend gpus[TPC_BACKEND_HIP + 1];

static const Backend *find_mock(TpcBackend kind) { return kind == TPC_BACKEND_CPU ? tpc_cpu_backend() : &gpus[kind]; }

static bool has_old_driver(TpcError *why) { return !tpc_fail(why, TPC_NO_RESOURCE, "old driver"); }

static void *lacks_code(const TpcTrackerOptions *options, TpcError *error) {
    tpc_fail(error, TPC_NO_RESOURCE, "no code for device %d", options->device);
    return NULL;
}

/* TPC_BACKEND_AUTO stands for a failure, and `text` is then in the error instead of the note. */
static void assert_choice(TpcTrackerOptions options, TpcBackend expected, const char *text) {
    TpcError note = {0}, error = {0};
    options.threads = 1;
    Device *device = open_chosen_device(find_mock, &options, &note, &error);
    ck_assert_int_eq(device ? options.backend : TPC_BACKEND_AUTO, expected);
    ASSERT_CONTAINS((device ? note : error).message, text);
    device_destroy(device);
}

START_TEST(auto_passes_over_unusable_cards_and_says_why) {
    gpus[TPC_BACKEND_CUDA] = gpus[TPC_BACKEND_HIP] = *mock_backend();
    assert_choice((TpcTrackerOptions){0}, TPC_BACKEND_CUDA, "");
    gpus[TPC_BACKEND_CUDA].open = lacks_code;
    assert_choice((TpcTrackerOptions){0}, TPC_BACKEND_HIP, "no code for device 0");
    assert_choice((TpcTrackerOptions){.backend = TPC_BACKEND_CUDA}, TPC_BACKEND_AUTO, "no code for device 0");
    assert_choice((TpcTrackerOptions){.device = 7}, TPC_BACKEND_AUTO, "no code for device 7");
    gpus[TPC_BACKEND_HIP].is_barred = has_old_driver;
    assert_choice((TpcTrackerOptions){0}, TPC_BACKEND_CPU, "old driver");
    assert_choice((TpcTrackerOptions){.rtc.enabled = true}, TPC_BACKEND_AUTO, "need a GPU, and old driver");
}

static void plug_in(int node, int version) {
    const String folder = string_format("sys/class/kfd/kfd/topology/nodes/%d", node);
    ck_assert(make_folder(folder.text, NULL));
    write_text(path_join(folder.text, "properties").text,
               string_format("simd_count 4\ngfx_target_version %d\nvendor_id 4098\n", version).text);
}

START_TEST(an_amd_card_without_code_is_found_before_rocm_aborts) {
    TpcError error;
    clearenv();
    ASSERT_OK(amd_cards_check(".", "gfx906", &error));
    plug_in(0, 0);
    plug_in(1, 90010);
    ASSERT_OK(amd_cards_check(".", "gfx906 gfx90a:xnack-", &error));
    plug_in(2, 100300);
    ASSERT_OK(amd_cards_check(".", "gfx90a gfx1030", &error));
    ck_assert(!amd_cards_check(".", "gfx906 gfx90a", &error));
    ASSERT_CONTAINS(error.message, "has a gfx1030 card, but the HIP backend is built for gfx906 gfx90a");
    setenv("ROCR_VISIBLE_DEVICES", "0", 1);
    ASSERT_OK(amd_cards_check(".", "gfx90a", &error));
    ck_assert(!amd_cards_check(".", "gfx906", &error));
}

START_TEST(a_root_that_is_off_by_one_is_corrected) {
    for (int32_t bits = float_bits(SMALLEST_CORRECTABLE_SQUARE); bits < float_bits(INFINITY); bits += 1021) {
        const float square = bits_float(bits), root = sqrtf(square);
        for (int off = -1; off <= 1; off++) REQUIRE(corrected_root(square, bits_float(float_bits(root) + off)) == root);
    }
    const float own_roots[] = {0.0F, -0.0F, INFINITY};
    for (int i = 0; i < COUNT_OF(own_roots); i++)
        ck_assert_int_eq(float_bits(corrected_root(own_roots[i], own_roots[i])), float_bits(own_roots[i]));
    ck_assert(isnan(corrected_root(-1, NAN)));
}

SUITE(library, a_callers_detector_is_checked, a_callers_trd_data_and_tracks_are_checked,
      the_trackers_own_clusters_calibrate_as_a_copy_does, any_part_of_a_result_may_be_the_next_input,
      traps_and_rounding_modes_change_nothing_and_stay, numbers_have_a_point_in_any_locale,
      missing_arguments_and_settings_do_no_harm, threads_that_cannot_start_are_a_lack_of_resources,
      auto_passes_over_unusable_cards_and_says_why, an_amd_card_without_code_is_found_before_rocm_aborts,
      a_root_that_is_off_by_one_is_corrected)
