/* Propagation through the polynomial field, against the Lorentz force integrated in small steps. */
#include "tests/support/helpers.h"
#include "tests/support/trial.h"

#include "context/stage.h"
#include "detector/field_map.h"
#include "sim/random.h"
#include "track/state/propagation.h"

enum { N = PARAMETERS };

typedef struct {
    double x, p[N];
} Start;

/* The Lorentz force on a global position and unit direction. */
static void lorentz(float field[3][FIELD_TERMS], double q_over_p, const double s[6], double rate[6]) {
    const double x = s[0], y = s[1], z = s[2], terms[] = {1, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z};
    double b[3] = {0};
    for (int i = 0; i < 3 * COUNT_OF(terms); i++) b[i % 3] += 0.000299792458 * field[i % 3][i / 3] * terms[i / 3];
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        rate[i] = s[3 + i], rate[3 + i] = q_over_p * (s[3 + j] * b[k] - s[3 + k] * b[j]);
    }
}

/* From a state in the frame `alpha` to the plane at `to_x` in the frame `to_alpha`, by the midpoint rule. */
static void integrate(const TpcDetector *detector, const Start *from, double alpha, double to_alpha, double to_x,
                      double out[N]) {
    float field[3][FIELD_TERMS];
    field_coefficients(detector, FIELD_TPC, field);
    const double *p = from->p, phi = alpha + asin(p[P_SNP]), flat = 1 / hypot(1, p[P_TGL]);
    const double cosine = cos(to_alpha), sine = sin(to_alpha);
    double s[6] = {from->x * cos(alpha) - p[P_Y] * sin(alpha), from->x * sin(alpha) + p[P_Y] * cos(alpha)};
    s[2] = p[P_Z], s[3] = flat * cos(phi), s[4] = flat * sin(phi), s[5] = flat * p[P_TGL];
    for (int step = 0; step < 4000; step++) {
        const double length = fmin(0.1, to_x - s[0] * cosine - s[1] * sine);
        double rate[6], middle[6];
        lorentz(field, p[P_QPT] * flat, s, rate);
        for (int i = 0; i < 6; i++) middle[i] = s[i] + 0.5 * length * rate[i];
        lorentz(field, p[P_QPT] * flat, middle, rate);
        for (int i = 0; i < 6; i++) s[i] += length * rate[i];
    }
    const double transverse = hypot(s[3], s[4]);
    out[P_Y] = s[1] * cosine - s[0] * sine, out[P_Z] = s[2], out[P_SNP] = (s[4] * cosine - s[3] * sine) / transverse;
    out[P_TGL] = s[5] / transverse, out[P_QPT] = p[P_QPT] * flat / transverse;
}

static TrackState propagate(const Context *ctx, const Start *from, int sector, float to_x) {
    StoredState stored = {.x = (float)from->x, .sector = sector};
    for (int i = 0; i < N; i++) stored.param[i] = (float)from->p[i], stored.cov[triangle(i, i)] = 1e-6F;
    TrackState state;
    load_state(ctx, &stored, sizeof stored, INT(0), everywhere(true), &state);
    REQUIRE(any(propagate_in_steps(ctx, &state, REAL(to_x), everywhere(true))));
    return state;
}

/* The tolerances are a fraction of what a uniform field would get wrong. */
START_TEST(propagation_through_the_polynomial_field_obeys_the_lorentz_force) {
    const double tolerances[N] = {0.03, 0.03, 3e-4, 3e-4, 7e-4};
    const float fields[] = {-5.00668F, 5.00668F, 2};
    double uniform_miss[N] = {0};
    Random random = 9;
    Device *device = open_device(tpc_cpu_backend(), (TpcTrackerOptions){0});
    for (int k = 0; k < 36; k++) {
        Run run = {0};
        trial_begin(NULL, tpc_detector_nominal());
        trial_set("gas_energy_loss", 0);
        trial.detector.bz = fields[k % 3];
        run_begin(&run, device, &trial.detector, trial.settings);
        const double tgl = (k < SECTORS_PER_SIDE ? 1 : -1) * random_between(&random, 0.1, 0.9);
        const double qpt = random_between(&random, -3, 3);
        const double y = random_between(&random, -14, 14), snp = 42 * run.context.bend * qpt;
        const Start from = {.x = 85, .p = {y, 85 * tgl, snp, tgl, qpt}};
        const TrackState state = propagate(&run.context, &from, k, 230);
        const double alpha = tpc_sector_alpha(k), to_alpha = tpc_sector_alpha(LANE(state.sector, 0));
        double expected[N], uniform[N];
        integrate(&trial.detector, &from, alpha, to_alpha, 230, expected);
        trial.detector.uniform_field = true;
        integrate(&trial.detector, &from, alpha, to_alpha, 230, uniform);
        for (int i = 0; i < N; i++) {
            ck_assert_double_eq_tol(LANE(state.helix.p[i], 0), expected[i], tolerances[i]);
            uniform_miss[i] = fmax(uniform_miss[i], fabs(uniform[i] - expected[i]));
        }
        ck_assert_double_lt(fabs(expected[P_Y]), 230 * tan(M_PI / 18) + 1);
    }
    for (int i = 0; i < N; i++) ck_assert_double_gt(uniform_miss[i], 3 * tolerances[i]);
    device_destroy(device);
}
END_TEST

SUITE(field_steps, propagation_through_the_polynomial_field_obeys_the_lorentz_force)
