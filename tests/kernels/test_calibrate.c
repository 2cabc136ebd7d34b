/* The fit of the cluster model: to samples drawn from a known model, and through the command. */
#include "tests/support/helpers.h"
#include "tests/support/plain_model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/fit/held_out.h"
#include "model/fit/tools.h"

#define SAMPLE "'" SOURCE_FOLDER "/testdata/sample'"

enum { TRACKS = 600, CHARGE_TRACKS = 2400 };
/* The variance (cm^2) of the smoothed track. */
static const double TRACK_VARIANCE = 0.001;

static Random generator = 1;

static TrackSample tracks[TRACKS];
static TrackCharges charges[CHARGE_TRACKS];

/* A fit that starts from the defaults. */
static ModelFit begin_fit(const PlainModel *planted, int count, int charges_count) {
    static Geometry geometry;
    static float scratch[CHARGE_TRACKS * TPC_ROWS];
    const PlainModel start = plain_model();
    return (ModelFit){describe_context(&planted->detector, &start.settings, &geometry),
                      {tracks, charges, count, charges_count, planted->measured},
                      scratch};
}

static void draw_residuals(const PlainModel *model, HitSample *hit) {
    const PlainErrors errors = plain_errors(model, hit);
    const bool in_tail = random_between(&generator, 0, 1) < model->settings.tail_share;
    const double scale = in_tail ? model->settings.tail_scale : 1, yy = errors.variance[0] + TRACK_VARIANCE;
    const double y = sqrt(yy) * random_gauss(&generator), z_by_y = errors.covariance / yy;
    const double rest = errors.variance[1] + TRACK_VARIANCE - z_by_y * errors.covariance;
    hit->residual[0] = (float)(scale * y);
    hit->residual[1] = (float)(scale * (z_by_y * y + sqrt(rest) * random_gauss(&generator)));
    hit->track_variance[0] = hit->track_variance[1] = (float)TRACK_VARIANCE;
}

static ModelFit fit_to_hits(const PlainModel *planted) {
    for (TrackSample *track = tracks; track < tracks + TRACKS; track++) {
        const double ionisation = 40 * exp(random_between(&generator, 0, 2.5));
        for (int row = 0; row < TPC_ROWS; row++) {
            track->at[row] = random_hit(planted, row, ionisation, &generator);
            draw_residuals(planted, &track->at[row]);
        }
    }
    return begin_fit(planted, TRACKS, 0);
}

static bool is_taken(ModelFit *fit, const SettingGroup *group) {
    bool changed = false;
    ck_assert(try_group(fit, group, &changed));
    return changed;
}

#define ASSERT_FITTED(name, tolerance)                                                                                 \
    ck_assert_double_eq_tol(fit.context.settings.name, planted.settings.name, tolerance)
#define ASSERT_FITTED_SHARE(name, share) ASSERT_FITTED(name, (share)*planted.settings.name)

START_TEST(planted_errors_are_recovered) {
    PlainModel planted = plain_model();
    struct TpcSettings *s = &planted.settings;
    s->error_floor = 0.05F, s->error_cage = 0.3F, s->error_charge = 16, s->error_pad = 2.5F, s->error_time = 1.5F;
    s->error_angle = 0.01F, s->error_clumps = 80, s->error_heavy = 1, s->error_single = 0.25F;
    s->error_edge = 0.7F, s->error_split = 0.2F, s->error_split_width = 0.1F, s->error_merged = 0.4F;
    s->error_merged_heavy = 0.8F, s->error_shared = 0.5F, s->error_occupancy = 0.05F;
    s->tail_share = 0.03F, s->tail_scale = 2.6F;
    ModelFit fit = fit_to_hits(&planted);
    ck_assert_double_gt(measure_pulls(&fit).hit[0], 1.4);
    ck_assert(is_taken(&fit, &HIT_ERRORS));
    for (int round = 0; round < 2; round++) ck_assert(HIT_ERRORS.fit(&fit));
#define ASSERT_TERM(term, setting, power) ASSERT_FITTED_SHARE(setting, 0.3 / (power));
    ERROR_TERMS(ASSERT_TERM)
    ASSERT_FITTED_SHARE(tail_share, 0.4);
    ASSERT_FITTED_SHARE(tail_scale, 0.15);
    for (int axis = 0; axis < 2; axis++) ck_assert_double_eq_tol(measure_pulls(&fit).hit[axis], 1.02, 0.02);
}
END_TEST

/* As on stiff tracks, whose crossings lack charge by chance, no cluster is further off for its lack. */
START_TEST(the_error_of_partial_crossings_is_left_alone) {
    PlainModel planted = plain_model();
    planted.settings.error_partial = 0;
    planted.settings.error_charge = 20;
    ModelFit fit = fit_to_hits(&planted);
    ck_assert(is_taken(&fit, &HIT_ERRORS));
    ck_assert_float_eq(fit.context.settings.error_partial, plain_model().settings.error_partial);
}
END_TEST

/* Only the held-out tracks have the errors that the settings say. */
START_TEST(errors_that_suit_only_the_fitted_tracks_are_not_taken) {
    const PlainModel planted = plain_model();
    ModelFit fit = fit_to_hits(&planted);
    for (TrackSample *track = tracks + TRACKS / 3; track < tracks + TRACKS; track++)
        for (int row = 0; row < TPC_ROWS; row++) track->at[row].residual[0] *= 1.5F;
    ck_assert(!is_taken(&fit, &HIT_ERRORS));
    ck_assert_mem_eq(&fit.context.settings, &planted.settings, sizeof planted.settings);
}
END_TEST

/* A peak 15% wide, and a fifth of the samples in a long tail. */
static ChargeSample draw_charge(const PlainModel *model, const Context *ctx, int sector, const HitSample *hit) {
    const int chamber = 4 * sector + chamber_of_row(hit->row);
    const double tail = fmax(0.2 / random_between(&generator, 0.01, 1), 1);
    const double scatter = tail * exp(0.15 * random_gauss(&generator) + plain_dedx_correction(model, hit));
    const double gain = tpc_settings_get(&model->settings, chamber_gain_setting(chamber));
    const PlainCrossing plain = plain_crossing(model, hit);
    ChargeSample sample = {.chamber = chamber,
                           .charge = (float)(plain.typical_charge * scatter * gain - model->settings.dedx_threshold),
                           .factor = (float)(1 / plain.path)};
    const Crossing crossing = crossing_of(ctx, hit, INT(0));
    Real feature[DEDX_TERM_COUNT];
    dedx_features(ctx, &crossing, REAL(hit->occupancy), feature);
    for (int k = 0; k < DEDX_TERM_COUNT; k++) sample.feature[k] = feature[k][0];
    return sample;
}

/* No track leaves its sector. One in five is no pion, and every third row has a charge. */
static ModelFit fit_to_charges(const PlainModel *planted) {
    const ModelFit fit = begin_fit(planted, 0, CHARGE_TRACKS);
    memset(charges, 0xff, sizeof charges);
    for (int i = 0; i < CHARGE_TRACKS; i++) {
        const double per_momentum = random_between(&generator, 0.3, 6);
        const double ionisation = (60 + per_momentum * per_momentum) * (i % 5 ? 1 : random_between(&generator, 1.4, 8));
        for (int row = i % 3; row < TPC_ROWS; row += 3) {
            const HitSample hit = random_hit(planted, row, ionisation, &generator);
            charges[i].at[row] = draw_charge(planted, &fit.context, i % TPC_SECTORS, &hit);
            charges[i].at[row].per_momentum = (float)per_momentum;
        }
    }
    return fit;
}

START_TEST(the_chambers_gains_are_recovered_and_even_ones_left_alone) {
    PlainModel planted = plain_model();
    ModelFit fit = fit_to_charges(&planted);
    ck_assert(!is_taken(&fit, &CHAMBER_GAINS));
    /* Each kind of chamber has a mean of 1. */
    for (int k = 0; k < TPC_CHAMBERS; k++)
        settings_store(&planted.settings, chamber_gain_setting(k), exp(0.06 * (k * 7 % 9 - 4)));
    fit = fit_to_charges(&planted);
    ck_assert(is_taken(&fit, &CHAMBER_GAINS));
    for (int k = chamber_gain_setting(0); k < tpc_setting_count(); k++)
        ck_assert_double_eq_tol(tpc_settings_get(&fit.context.settings, k) / tpc_settings_get(&planted.settings, k), 1,
                                0.06);
}
END_TEST

START_TEST(a_planted_dependence_of_dedx_is_recovered) {
    PlainModel planted = plain_model();
    struct TpcSettings *s = &planted.settings;
    s->dedx_threshold = 8, s->dedx_path = 0.1F, s->dedx_drift = -0.3F, s->dedx_angle = 0.15F, s->dedx_occupancy = -0.8F;
    s->dedx_oroc1 = -0.08F, s->dedx_oroc2 = 0.1F, s->dedx_oroc3 = -0.03F;
    ModelFit fit = fit_to_charges(&planted);
    ck_assert(is_taken(&fit, &DEDX_CORRECTIONS));
    ASSERT_FITTED(dedx_threshold, 1.5);
    ASSERT_FITTED(dedx_path, 0.03);
    ASSERT_FITTED(dedx_drift, 0.015);
    ASSERT_FITTED(dedx_angle, 0.03);
    ASSERT_FITTED(dedx_occupancy, 0.08);
    ASSERT_FITTED(dedx_oroc1, 0.015);
    ASSERT_FITTED(dedx_oroc2, 0.015);
    ASSERT_FITTED(dedx_oroc3, 0.015);
}
END_TEST

static void assert_pulls_mended(const char *report, const char *of) {
    double before, after;
    ASSERT_CONTAINS(report, of);
    char *end;
    before = strtod(strstr(report, of) + strlen(of), &end);
    after = strtod(end, NULL);
    ck_assert_double_gt(before, 1.25);
    ck_assert_double_eq_tol(after, 1, 0.1);
}

#define SMALL_ERRORS "--set error_charge=2 --set error_pad=0.2 --set error_clumps=15"

START_TEST(calibration_mends_the_pulls_and_ends_the_advice) {
    const char *advice = "tpctrack calibrate DATASET";
    ASSERT_CONTAINS(shell_ok("tpctrack run " SAMPLE " --qa -o small " SMALL_ERRORS " 2>&1").out, advice);
    const Outcome fitted = shell_ok("tpctrack calibrate " SAMPLE " -o fitted.conf --set min_hits=21 " SMALL_ERRORS);
    const char *const pulls[] = {"hits, y", "hits, z", "halves of tracks, y", "halves of tracks, z"};
    for (int i = 0; i < COUNT_OF(pulls); i++) assert_pulls_mended(fitted.out, pulls[i]);

    ck_assert_ptr_null(strstr(shell_ok("tpctrack run " SAMPLE " --qa -o out --config fitted.conf 2>&1").out, advice));
    shell_ok("tpctrack run --print-settings --config out/run.json >used && grep '^min_hits = 21 ' used");
    shell_ok("tpctrack run --print-settings --config fitted.conf | cmp - used");
    /* Its own file may be replaced, so the missing data set is the first fault. */
    shell_fails("tpctrack calibrate missing -o fitted.conf", 2, "missing");
    shell_fails("tpctrack calibrate missing -o used", 2, "used has lines that calibrate did not write");
    shell_fails("echo 'dedx = 0' >>fitted.conf && tpctrack calibrate missing -o fitted.conf", 2, "did not write");
    shell_ok("! grep -qFf '" SOURCE_FOLDER "/testdata/hash.txt' out/run.json");
}
END_TEST

START_TEST(every_backend_writes_the_same_file) {
    shell_ok("TPCTRACK_CPU=baseline tpctrack calibrate " SAMPLE " -o first.conf --backend cpu --threads 1");
    for (TpcBackend backend = TPC_BACKEND_CPU; backend <= TPC_BACKEND_HIP; backend++) {
        char device[64];
        if (!tpc_device_name(backend, 0, device, sizeof device)) continue;
        shell_ok("tpctrack calibrate " SAMPLE " -o next.conf --backend %s --threads 2 && cmp first.conf next.conf",
                 tpc_backend_name(backend));
    }
}
END_TEST

/* The searches' cuts were chosen with the defaults. So if those are not what a fit to the full simulation gives,
 * calibration moves the tracker away from its best. */
START_TEST(the_default_widths_are_those_of_the_simulation) {
    shell_ok("tpctrack calibrate " SAMPLE " -o fitted.conf --set width_time=0.2 --set width_pad=0.2");
    const char *const names[] = {"width_pad", "width_time", "width_seen_y", "width_seen_z", "width_tolerance"};
    const PlainModel defaults = plain_model();
    for (int i = 0; i < COUNT_OF(names); i++) {
        const double fitted = strtod(shell_ok("sed -n 's/^%s = //p' fitted.conf", names[i]).out, NULL);
        ck_assert_double_eq_tol(fitted / tpc_settings_get(&defaults.settings, tpc_setting_find(names[i])), 1, 0.15);
    }
}
END_TEST

START_TEST(too_few_tracks_give_a_message_and_no_file) {
    shell_ok("tpctrack generate few --collisions 1 --dndeta 5 && mkdir out && echo kept >out/old.conf");
    shell_fails("tpctrack calibrate few -o out/new.conf", 2, "too few tracks to calibrate on");
    shell_fails("tpctrack calibrate few -o out/old.conf", 2, "has lines that calibrate did not write");
    ck_assert_str_eq(shell_ok("ls -A out && cat out/old.conf").out, "old.conf\nkept\n");
}
END_TEST

SUITE(calibrate, planted_errors_are_recovered, the_error_of_partial_crossings_is_left_alone,
      the_default_widths_are_those_of_the_simulation, errors_that_suit_only_the_fitted_tracks_are_not_taken,
      the_chambers_gains_are_recovered_and_even_ones_left_alone, a_planted_dependence_of_dedx_is_recovered,
      calibration_mends_the_pulls_and_ends_the_advice, every_backend_writes_the_same_file,
      too_few_tracks_give_a_message_and_no_file)
