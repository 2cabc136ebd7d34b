/* The cluster model and the truncated mean against their equations in double precision. The tolerances are those of the
 * kernels' rough inverse, root and logarithm. */
#include "tests/support/helpers.h"
#include "tests/support/plain_model.h"

#include <math.h>
#include <stdlib.h>

#include "model/dedx.h"
#include "model/fit/tools.h"
#include "model/likelihood.h"
#include "stages/dedx/truncated_mean.h"

enum { CASES = 3000 };

static PlainModel model;
static Context context;
static Random generator = 1;

/* Every term gets a weight that shows in the sum. */
static void set_up(Measured measured) {
    static Geometry geometry;
    model = plain_model();
    model.measured = measured;
    model.settings.error_floor = 0.03F;
    model.settings.error_cage = 0.06F;
    model.settings.error_time = 0.7F;
    model.settings.error_angle = 0.004F;
    model.settings.error_split = 0.1F;
    model.settings.error_occupancy = 0.02F;
    context = describe_context(&model.detector, &model.settings, &geometry);
    context.model.measured = measured;
}

static HitSample next_hit(int number) {
    return random_hit(&model, number % TPC_ROWS, random_between(&generator, 50, 400), &generator);
}

static Measurement measure(const HitSample *hit) {
    const Crossing crossing = crossing_of(&context, hit, INT(0));
    const LocalCluster cluster = cluster_of(hit, INT(0));
    return measure_cluster(&context, &crossing, &cluster);
}

#define ASSERT_WITHIN(lanes, expected, tolerance)                                                                      \
    if (!(fabs(LANE(lanes, 0) - (expected)) <= (tolerance)))                                                           \
    ck_abort_msg("case %d: %s is %g, not %g", i, #lanes, LANE(lanes, 0), expected)

START_TEST(errors_follow_the_equations_whatever_is_measured) {
    for (int known = 0; known < 4; known++) {
        set_up((Measured){.widths = known & 1, .charges = known >> 1});
        for (int i = 0; i < CASES; i++) {
            const HitSample hit = next_hit(i);
            const Measurement found = measure(&hit);
            const PlainErrors exact = plain_errors(&model, &hit);
            const double *variance = exact.variance, share = 0.04;
            ASSERT_WITHIN(found.at.yy, variance[0], share * variance[0]);
            ASSERT_WITHIN(found.at.zz, variance[1], share * variance[1]);
            ASSERT_WITHIN(found.at.yz, exact.covariance, share * fabs(exact.covariance));
            ASSERT_WITHIN(found.bias_variance_y, exact.bias_variance[0], share * exact.bias_variance[0] + 1e-6);
            ASSERT_WITHIN(found.bias_variance_z, exact.bias_variance[1], share * exact.bias_variance[1] + 1e-6);
            ASSERT_WITHIN(found.charge_ratio, exact.charge_ratio, 0.01 * exact.charge_ratio);
        }
    }
}
END_TEST

START_TEST(a_wide_cluster_looks_merged_only_beyond_the_scatter_of_clean_ones) {
    set_up((Measured){true, true});
    HitSample hit = {.row = 30, .drift = 100, .ionisation = 80, .charge = 60};
    const double widest = plain_crossing(&model, &hit).typical_width[0] * (1 + model.settings.width_tolerance);
    for (int merged = 0; merged < 2; merged++) {
        hit.width[0] = (float)(widest * (merged ? 1.02 : 0.98));
        const Measurement found = measure(&hit);
        ck_assert_int_eq(LANE(found.merged, 0) != 0, merged);
        ck_assert_int_eq(LANE(found.bias_variance_y, 0) > 0, merged);
    }
}
END_TEST

/* Of the core or the tail, whichever is larger, against chance. The core's share is taken as 1. */
static double plain_ratio(const HitSample *hit, const Measurement *measured, const Position *track, double *chi2) {
    const double yy = LANE(measured->at.yy + 0.5F * measured->bias_variance_y + track->yy, 0);
    const double zz = LANE(measured->at.zz + 0.5F * measured->bias_variance_z + track->zz, 0);
    const double yz = LANE(measured->at.yz + track->yz, 0), dy = LANE(track->y, 0), dz = LANE(track->z, 0);
    const double determinant = yy * zz - yz * yz, f = model.settings.tail_share, k2 = pow(model.settings.tail_scale, 2);
    *chi2 = (dy * dy * zz - 2 * dy * dz * yz + dz * dz * yy) / determinant;
    const double density = fmax(exp(-*chi2 / 2), f / (1 - f) / k2 * exp(-*chi2 / (2 * k2))) / (2 * M_PI);
    const double lack = plain_crossing(&model, hit).is_long ? 0 : fmax(0.45 - LANE(measured->charge_ratio, 0), 0);
    return log(density / sqrt(determinant) / (model.settings.chance_factor * hit->occupancy)) - 15 * lack * lack;
}

START_TEST(the_likelihood_follows_the_equations) {
    set_up((Measured){true, true});
    int in_tail = 0;
    for (int i = 0; i < CASES; i++) {
        const HitSample hit = next_hit(i);
        const Measurement measured = measure(&hit);
        Crossing crossing = crossing_of(&context, &hit, INT(0));
        crossing.at =
            (Position){REAL((float)random_between(&generator, -0.8, 0.8)),
                       REAL((float)random_between(&generator, -0.8, 0.8)), REAL(0.01F), REAL(0.004F), REAL(0.02F)};
        Real chi2;
        double exact_chi2;
        const Real ratio = log_likelihood_ratio(&context, &crossing, &measured, &chi2);
        const double exact = plain_ratio(&hit, &measured, &crossing.at, &exact_chi2);
        ASSERT_WITHIN(chi2, exact_chi2, 0.004 * exact_chi2);
        ASSERT_WITHIN(ratio, exact, 0.05 + 0.002 * exact_chi2);
        Measurement of_parts = measured;
        of_parts.has_parts = everywhere(true);
        ASSERT_WITHIN(log_likelihood_ratio(&context, &crossing, &of_parts, &chi2), LANE(ratio, 0) + 2, 1e-3);
        in_tail += exact_chi2 > 15;

        const double miss = model.settings.miss_cost / (1 + model.settings.miss_area * hit.occupancy);
        ASSERT_WITHIN(first_miss_cost(&context, REAL(hit.occupancy)), miss, 0.004 * miss);
    }
    ck_assert_int_gt(in_tail, CASES / 20);
}
END_TEST

START_TEST(the_corrections_of_dedx_follow_the_equations) {
    set_up((Measured){true, true});
    for (int i = 0; i < CASES; i++) {
        const HitSample hit = next_hit(i);
        const Crossing crossing = crossing_of(&context, &hit, INT(0));
        const PlainCrossing plain = plain_crossing(&model, &hit);
        const double factor = exp(-plain_dedx_correction(&model, &hit)) / plain.path;
        ASSERT_WITHIN(dedx_factor(&context, &crossing, REAL(hit.occupancy)), factor, 0.01 * factor);

        const double pads2 = plain.typical_width[0] / pow(model.detector.rows[hit.row].pad_width, 2) + 1.0 / 12;
        const double bins2 = plain.typical_width[1] / pow(model.detector.drift_velocity, 2) + 1.0 / 12;
        const double peak = sqrt(pads2 * bins2) / 0.45;
        ASSERT_WITHIN(peak_factor(&context, &crossing), peak, 0.004 * peak);
    }
}
END_TEST

/* Samples with a long tail in `rows` rows, of which every fifth has none. */
static void assert_truncated_mean(int i, int rows, double fraction, double tolerance) {
    Samples samples;
    float sorted[TPC_ROWS];
    int count = 0;
    clear_samples(&samples);
    for (int row = 0; row < rows; row++) {
        const float sample = (float)(60 + 4 * random_gauss(&generator) + 10 / random_between(&generator, 0.003, 1));
        const Real values[SAMPLE_KINDS] = {REAL(sample), REAL(sample / 3)};
        note_samples(&samples, row, values, everywhere(row % 5 != 4));
        if (row % 5 != 4) sorted[count++] = sample;
    }
    for (int k = 0; k < count; k++) select_rank(sorted + k, (size_t)(count - k), 0);
    const double wanted = fraction * count;
    double sum = 0;
    for (int k = 0; k < wanted; k++) sum += sorted[k] * fmin(wanted - k, 1);
    const Pass pass = {INT(0), INT(rows - 1), 1, everywhere(true)};
    Real means[SAMPLE_KINDS];
    truncated_means(&samples, &pass, (float)fraction, means);
    ASSERT_WITHIN(means[0], sum / wanted, tolerance * sum / wanted);
    ASSERT_WITHIN(means[1], sum / wanted / 3, tolerance * sum / wanted / 3);
}

START_TEST(the_truncated_mean_is_that_of_a_sort) {
    for (int rows = 1; rows <= TPC_ROWS; rows++) {
        assert_truncated_mean(rows, rows, 0.1, 0.01);
        assert_truncated_mean(rows, rows, 0.7, 0.002);
        assert_truncated_mean(rows, rows, 1, 2.5e-4);
    }
}
END_TEST

SUITE(model, errors_follow_the_equations_whatever_is_measured,
      a_wide_cluster_looks_merged_only_beyond_the_scatter_of_clean_ones, the_likelihood_follows_the_equations,
      the_corrections_of_dedx_follow_the_equations, the_truncated_mean_is_that_of_a_sort)
