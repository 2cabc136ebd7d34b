/* The Kalman filter against textbook matrices in double precision. Jacobians are taken numerically from exact circles,
 * and the polynomial field is integrated in small steps. */
#include "tests/support/helpers.h"
#include "tests/support/trial.h"

#include "detector/field_map.h"
#include "math/split_kalman.h"
#include "sim/random.h"
#include "stage.h"
#include "track/propagation.h"
#include "track/smoother.h"

enum { N = PARAMETERS, CASES = 300 };
static const double BEND = 0.0015, SIGMAS[N] = {0.1, 0.1, 0.003, 0.003, 0.05};
static const float MAX_SNP = 0.99F;

typedef struct {
    double at[N][N];
} Matrix;

typedef struct {
    double x, p[N];
    Matrix c;
} Exact;

/* A B A^T */
static Matrix sandwich(const Matrix *a, const Matrix *b) {
    Matrix product = {0};
    for (int i = 0; i < N * N; i++)
        for (int k = 0; k < N * N; k++)
            product.at[i / N][i % N] += a->at[i / N][k / N] * b->at[k / N][k % N] * a->at[i % N][k % N];
    return product;
}

/* Gauss-Jordan, for a positive definite matrix. */
static Matrix inverse_of(Matrix m) {
    for (int k = 0; k < N; k++) {
        const double pivot = m.at[k][k];
        m.at[k][k] = 1;
        for (int j = 0; j < N; j++) m.at[k][j] /= pivot;
        for (int i = 0; i < N; i++) {
            if (i == k) continue;
            const double factor = m.at[i][k];
            m.at[i][k] = 0;
            for (int j = 0; j < N; j++) m.at[i][j] -= factor * m.at[k][j];
        }
    }
    return m;
}

/* Every parameter is correlated with every other. All values are floats. */
static Exact draw_state(Random *random) {
    const double limits[N] = {15, 200, 0.7, 1.5, 8};
    Exact state = {.x = (float)random_between(random, 85, 245)};
    Matrix mixing, unit = {0};
    for (int i = 0; i < N; i++) {
        state.p[i] = (float)random_between(random, -limits[i], limits[i]);
        unit.at[i][i] = 1;
        for (int j = 0; j < N; j++) mixing.at[i][j] = SIGMAS[i] * (random_between(random, -0.3, 0.3) + (i == j));
    }
    state.c = sandwich(&mixing, &unit);
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) state.c.at[j][i] = state.c.at[i][j] = (float)state.c.at[i][j];
    return state;
}

static Helix helix_of(const Exact *state) {
    Helix h = {.x = REAL((float)state->x)};
    for (int i = 0; i < N; i++) {
        h.p[i] = REAL((float)state->p[i]);
        for (int j = 0; j <= i; j++) COV(&h, i, j) = REAL((float)state->c.at[i][j]);
    }
    return h;
}

/* The tolerance is a share of the standard deviations. */
static void assert_close(const Helix *h, const Exact *expected, double tolerance) {
    for (int i = 0; i < N; i++) {
        if (!(fabs(LANE(h->p[i], 0) - expected->p[i]) < tolerance * sqrt(expected->c.at[i][i])))
            ck_abort_msg("parameter %d is %.8g, not %.8g", i, LANE(h->p[i], 0), expected->p[i]);
        for (int j = 0; j <= i; j++)
            if (!(fabs(LANE(COV(h, i, j), 0) - expected->c.at[i][j]) <
                  tolerance * sqrt(expected->c.at[i][i] * expected->c.at[j][j])))
                ck_abort_msg("covariance %d,%d is %.8g, not %.8g", i, j, LANE(COV(h, i, j), 0), expected->c.at[i][j]);
    }
}

/* Rotates the frame, then follows the circle to the plane at `to_x`. */
static void carry(double x, const double p[N], double angle, double to_x, double out[N]) {
    const double curvature = BEND * p[P_QPT], from = asin(p[P_SNP]) - angle;
    const double to = asin(sin(from) + curvature * (to_x - x * cos(angle) - p[P_Y] * sin(angle)));
    out[P_Y] = p[P_Y] * cos(angle) - x * sin(angle) + 2 * sin((to + from) / 2) * sin((to - from) / 2) / curvature;
    out[P_Z] = p[P_Z] + p[P_TGL] * (to - from) / curvature;
    out[P_SNP] = sin(to), out[P_TGL] = p[P_TGL], out[P_QPT] = p[P_QPT];
}

static Matrix jacobian_of(const Exact *state, double angle, double to_x) {
    Matrix jacobian;
    for (int j = 0; j < N; j++) {
        double ends[2][N];
        for (int k = 0; k < 2; k++) {
            Exact varied = *state;
            varied.p[j] += (k - 0.5) * 0.01 * SIGMAS[j];
            carry(state->x, varied.p, angle, to_x, ends[k]);
        }
        for (int i = 0; i < N; i++) jacobian.at[i][j] = (ends[1][i] - ends[0][i]) / (0.01 * SIGMAS[j]);
    }
    return jacobian;
}

static Exact carried(const Exact *state, double angle, double to_x) {
    Exact result = {.x = to_x};
    const Matrix jacobian = jacobian_of(state, angle, to_x);
    carry(state->x, state->p, angle, to_x, result.p);
    result.c = sandwich(&jacobian, &state->c);
    return result;
}

START_TEST(a_move_follows_the_circle) {
    Random random = 1;
    for (int k = 0; k < CASES; k++) {
        const Exact state = draw_state(&random);
        const float dx = (float)random_between(&random, -LONGEST_STEP, LONGEST_STEP);
        const Exact expected = carried(&state, 0, state.x + dx);
        Helix h = helix_of(&state);
        Mask turned;
        const Real arc = helix_propagate(&h, REAL(dx), REAL((float)BEND), MAX_SNP, &turned);
        REQUIRE(!any(turned));
        REQUIRE(fabs(LANE(arc, 0) - (asin(expected.p[P_SNP]) - asin(state.p[P_SNP])) / (BEND * state.p[P_QPT])) < 1e-3);
        assert_close(&h, &expected, 2e-3);
    }
}
END_TEST

START_TEST(a_rotation_carries_the_errors_to_the_new_plane) {
    Random random = 2;
    for (int k = 0; k < CASES; k++) {
        const Exact state = draw_state(&random);
        const double angle = (k % 2 ? 1 : -1) * M_PI / 9;
        const Exact expected = carried(&state, angle, state.x * cos(angle) + state.p[P_Y] * sin(angle));
        Helix h = helix_of(&state);
        REQUIRE(!any(helix_rotate(&h, REAL((float)cos(angle)), REAL((float)sin(angle)), REAL((float)BEND), MAX_SNP)));
        REQUIRE(fabs(LANE(h.x, 0) - expected.x) < 1e-4);
        assert_close(&h, &expected, 1e-3);
    }
}
END_TEST

START_TEST(a_helix_that_turns_back_says_so_and_stays_finite) {
    Random random = 3;
    Exact state = draw_state(&random);
    state.p[P_SNP] = 0.97, state.p[P_QPT] = 20;
    Helix moved = helix_of(&state), sideways = moved, backward = moved;
    Mask turned;
    helix_propagate(&moved, REAL(1.5F), REAL((float)BEND), MAX_SNP, &turned);
    ck_assert(LANE(turned, 0) && LANE(moved.p[P_SNP], 0) == MAX_SNP && LANE(helix_is_sound(&moved), 0));
    ck_assert(any(helix_rotate(&sideways, REAL(cosf(0.2F)), REAL(-sinf(0.2F)), REAL((float)BEND), MAX_SNP)));
    ck_assert(any(helix_rotate(&backward, REAL(cosf(0.7F)), REAL(-sinf(0.7F)), REAL((float)BEND), MAX_SNP)));
    ck_assert(LANE(helix_is_sound(&sideways), 0));
    LANE(moved.c[3], 0) = NAN, LANE(COV(&moved, P_TGL, P_TGL), 1) = 0, LANE(moved.p[P_Z], 2) = INFINITY;
    for (int lane = 0; lane < 4; lane++) ck_assert_int_eq(LANE(helix_is_sound(&moved), lane) != 0, lane == 3);
}
END_TEST

/* The parameters after a kick that keeps the momentum, by an angle sideways and one upward. */
static void kick(const double p[N], double sideways, double upward, double out[N]) {
    const double phi = asin(p[P_SNP]), dip = atan(p[P_TGL]);
    const double flat = cos(dip) - upward * sin(dip), z = sin(dip) + upward * cos(dip);
    const double x = flat * cos(phi) - sideways * sin(phi), y = flat * sin(phi) + sideways * cos(phi);
    out[P_Y] = p[P_Y], out[P_Z] = p[P_Z], out[P_SNP] = y / hypot(x, y), out[P_TGL] = z / hypot(x, y);
    out[P_QPT] = p[P_QPT] * cos(dip) * hypot(hypot(x, y), z) / hypot(x, y);
}

START_TEST(scattering_is_two_independent_kicks) {
    const double angle = 0.004, small = 1e-7;
    Random random = 4;
    for (int k = 0; k < CASES; k++) {
        Exact state = draw_state(&random);
        Helix h = helix_of(&state);
        helix_scatter(&h, REAL((float)(angle * angle)));
        for (int way = 0; way < 2; way++) {
            double after[N];
            kick(state.p, way ? small : 0, way ? 0 : small, after);
            for (int i = 0; i < N * N; i++)
                state.c.at[i / N][i % N] +=
                    (after[i / N] - state.p[i / N]) * (after[i % N] - state.p[i % N]) * pow(angle / small, 2);
        }
        assert_close(&h, &state, 1e-4);
    }
}
END_TEST

/* In the information form, where the kernel uses the gain form: the inverse covariances add. Gives the chi2. */
static double update_exactly(Exact *state, const double residual[2], const Matrix *error) {
    const Matrix prior = inverse_of(state->c), weight = inverse_of(*error);
    Matrix information = prior;
    for (int i = 0; i < 4; i++) information.at[i / 2][i % 2] += weight.at[i / 2][i % 2];
    state->c = inverse_of(information);
    double step[N] = {0}, chi2 = 0;
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < 4; k++) step[i] += state->c.at[i][k / 2] * weight.at[k / 2][k % 2] * residual[k % 2];
        state->p[i] += step[i];
    }
    for (int i = 0; i < N * N; i++) chi2 += step[i / N] * prior.at[i / N][i % N] * step[i % N];
    for (int i = 0; i < 4; i++)
        chi2 += (residual[i / 2] - step[i / 2]) * weight.at[i / 2][i % 2] * (residual[i % 2] - step[i % 2]);
    return chi2;
}

START_TEST(an_update_is_the_least_squares_solution) {
    Random random = 5;
    for (int k = 0; k < CASES; k++) {
        Exact state = draw_state(&random);
        const float y = (float)(state.p[P_Y] + 0.2 * random_gauss(&random));
        const float z = (float)(state.p[P_Z] + 0.2 * random_gauss(&random));
        const float yz = (float)random_between(&random, -0.008, 0.008);
        const Position measured = {REAL(y), REAL(z), REAL(0.01F), REAL(yz), REAL(0.02F)};
        const Matrix error = {{{0.01F, yz}, {yz, 0.02F}, {0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 0, 1}}};
        Helix h = helix_of(&state);
        const Position predicted = helix_position(&h);
        Real determinant;
        const Real rough = position_chi2(&measured, &predicted, &determinant);
        const Real chi2 = helix_update(&h, &measured, everywhere(true), MAX_SNP);
        const double expected = update_exactly(&state, (double[]){y - state.p[P_Y], z - state.p[P_Z]}, &error);
        assert_close(&h, &state, 1e-3);
        REQUIRE(fabs(LANE(chi2, 0) / expected - 1) < 1e-4 && fabs(LANE(rough, 0) / expected - 1) < 4e-3);
    }
}
END_TEST

START_TEST(the_chi2_of_five_parameters_uses_every_correlation) {
    Random random = 6;
    for (int k = 0; k < CASES; k++) {
        Exact state = draw_state(&random);
        for (int i = 0; i < N; i++) state.p[i] = (float)(SIGMAS[i] * random_gauss(&random));
        const Matrix weight = inverse_of(state.c);
        double expected = 0;
        for (int i = 0; i < N * N; i++) expected += state.p[i / N] * weight.at[i / N][i % N] * state.p[i % N];
        Helix h = helix_of(&state);
        REQUIRE(fabs(LANE(helix_chi2(&h), 0) / expected - 1) < 1e-4);
    }
}
END_TEST

/* This is what keeps a track's result independent of its companions, and so equal on every backend. */
START_TEST(a_lane_that_sits_out_keeps_its_values) {
    Random random = 7;
    for (int k = 0; k < CASES; k++) {
        const Exact state = draw_state(&random);
        const Helix before = helix_of(&state);
        const Position nonsense = {REAL(NAN), REAL(1e30F), REAL(0.0F), REAL(0.0F), REAL(0.0F)};
        Helix h = before;
        Mask turned;
        helix_propagate(&h, REAL(0.0F), REAL(0.0F), MAX_SNP, &turned);
        helix_rotate(&h, REAL(1.0F), REAL(0.0F), REAL((float)BEND), MAX_SNP);
        helix_scatter(&h, REAL(0.0F));
        REQUIRE(!any(helix_update(&h, &nonsense, everywhere(false), MAX_SNP) != 0.0F) && !any(h.x != before.x));
        for (int i = 0; i < N; i++) REQUIRE(!any(h.p[i] != before.p[i]));
        for (int i = 0; i < COVARIANCES; i++) REQUIRE(!any(h.c[i] != before.c[i]));
    }
}
END_TEST

/* The split filter keeps no covariance between its two parts, and carries no error from one into the other. */
static void drop_cross_terms(Matrix *m) {
    for (int i = 0; i < N * N; i++)
        if (((i / N == P_Z || i / N == P_TGL) != (i % N == P_Z || i % N == P_TGL))) m->at[i / N][i % N] = 0;
}

static Exact draw_split_state(Random *random) {
    Exact state = draw_state(random);
    drop_cross_terms(&state.c);
    return state;
}

static Exact carried_in_parts(const Exact *state, double angle, double to_x) {
    Exact result = carried(state, angle, to_x);
    Matrix jacobian = jacobian_of(state, angle, to_x);
    drop_cross_terms(&jacobian);
    result.c = sandwich(&jacobian, &state->c);
    return result;
}

/* Over a row or two, and over the longest step of a skim. */
START_TEST(a_split_move_follows_the_circle) {
    Random random = 10;
    for (int k = 0; k < CASES; k++) {
        Exact state = draw_split_state(&random);
        const double longest = k % 2 ? 2 : 18, tolerance = k % 2 ? 5e-3 : 5e-2;
        if (k % 2 == 0) state.p[P_QPT] /= 8;
        const float x = (float)(state.x + random_between(&random, -longest, longest));
        const Exact expected = carried_in_parts(&state, 0, x);
        Helix h = helix_of(&state);
        Mask turned;
        const Real arc = split_propagate(&h, REAL(x), (float)BEND, MAX_SNP, &turned);
        REQUIRE(!any(turned) && LANE(h.x, 0) == x);
        REQUIRE(fabs(LANE(arc, 0) * BEND * state.p[P_QPT] / (asin(expected.p[P_SNP]) - asin(state.p[P_SNP])) - 1) <
                5e-4);
        assert_close(&h, &expected, tolerance);
    }
}
END_TEST

START_TEST(a_split_rotation_carries_the_transverse_errors) {
    Random random = 11;
    for (int k = 0; k < CASES; k++) {
        const Exact state = draw_split_state(&random);
        const double angle = (k % 2 ? 1 : -1) * M_PI / 9;
        const Exact expected = carried_in_parts(&state, angle, state.x * cos(angle) + state.p[P_Y] * sin(angle));
        Helix h = helix_of(&state);
        REQUIRE(!any(split_rotate(&h, REAL((float)cos(angle)), REAL((float)sin(angle)), (float)BEND, MAX_SNP,
                                  everywhere(true))));
        REQUIRE(fabs(LANE(h.x, 0) - expected.x) < 1e-4);
        assert_close(&h, &expected, 7e-3);
    }
}
END_TEST

START_TEST(a_split_helix_that_turns_back_says_so) {
    Random random = 12;
    Exact state = draw_split_state(&random);
    state.p[P_SNP] = 0.97, state.p[P_QPT] = 20;
    Helix moved = helix_of(&state);
    for (int k = 0; k < 2; k++) {
        const float angle = k ? 0.7F : 0.2F; /* too far sideways, and backward */
        Helix h = helix_of(&state);
        ck_assert(any(split_rotate(&h, REAL(cosf(angle)), REAL(-sinf(angle)), (float)BEND, MAX_SNP, everywhere(true))));
        ck_assert(LANE(helix_is_sound(&h), 0));
    }
    Mask turned;
    split_propagate(&moved, moved.x + 1.5F, (float)BEND, MAX_SNP, &turned);
    ck_assert(LANE(turned, 0) && LANE(moved.p[P_SNP], 0) == MAX_SNP && LANE(helix_is_sound(&moved), 0));
}
END_TEST

START_TEST(split_scattering_has_the_variances_of_the_full_one) {
    Random random = 13;
    for (int k = 0; k < CASES; k++) {
        Exact state = draw_split_state(&random);
        Helix split = helix_of(&state), full = split;
        split_scatter(&split, REAL(2e-5F));
        helix_scatter(&full, REAL(2e-5F));
        for (int i = 0; i < N; i++) state.c.at[i][i] = LANE(COV(&full, i, i), 0);
        assert_close(&split, &state, 1e-6);
    }
}
END_TEST

START_TEST(a_split_update_is_the_least_squares_solution_without_correlation) {
    const Matrix error = {{{0.01F}, {0, 0.02F}, {0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 0, 1}}};
    Random random = 14;
    for (int k = 0; k < CASES; k++) {
        Exact state = draw_split_state(&random);
        const float y = (float)(state.p[P_Y] + 0.2 * random_gauss(&random));
        const float z = (float)(state.p[P_Z] + 0.2 * random_gauss(&random));
        const Position measured = {REAL(y), REAL(z), REAL(0.01F), REAL(0.0F), REAL(0.02F)};
        Helix h = helix_of(&state);
        split_update(&h, &measured, everywhere(true), MAX_SNP);
        update_exactly(&state, (double[]){y - state.p[P_Y], z - state.p[P_Z]}, &error);
        assert_close(&h, &state, 1e-3);
    }
}
END_TEST

START_TEST(a_lane_that_sits_out_the_split_filter_keeps_its_values) {
    Random random = 15;
    for (int k = 0; k < CASES; k++) {
        const Exact state = draw_split_state(&random);
        const Helix before = helix_of(&state);
        const Position nonsense = {REAL(NAN), REAL(1e30F), REAL(NAN), REAL(0.0F), REAL(0.0F)};
        Helix h = before;
        Mask turned;
        split_propagate(&h, h.x, (float)BEND, MAX_SNP, &turned);
        turned |= split_rotate(&h, REAL(1.0F), REAL(0.0F), (float)BEND, MAX_SNP, everywhere(false));
        split_scatter(&h, REAL(0.0F));
        split_update(&h, &nonsense, everywhere(false), MAX_SNP);
        REQUIRE(!any(turned | (h.x != before.x)));
        for (int i = 0; i < N; i++) REQUIRE(!any(h.p[i] != before.p[i]));
        for (int i = 0; i < COVARIANCES; i++) REQUIRE(!any(h.c[i] != before.c[i]));
    }
}
END_TEST

/* The error in position is a share of the distance from the hit, however far from the origin both lie. */
START_TEST(a_packed_prediction_is_rounded_to_eight_bits) {
    const double precision = 1.0 / 256, float_step = 2e-5;
    Random random = 16;
    for (int k = 0; k < 10 * CASES; k++) {
        const float y = (float)random_between(&random, -40, 40), z = (float)random_between(&random, -250, 250);
        const float dy = (float)(random_sign(&random) * random_log_between(&random, 1e-3, 5));
        const float dz = (float)(random_sign(&random) * random_log_between(&random, 1e-3, 5));
        const float yy = (float)random_log_between(&random, 1e-6, 10),
                    zz = (float)random_log_between(&random, 1e-6, 10);
        const Position hit = {.y = REAL(y), .z = REAL(z)};
        const Position at = {.y = REAL(y + dy), .z = REAL(z + dz), .yy = REAL(yy), .zz = REAL(zz)};
        const Prediction back = unpack_prediction(pack_prediction(&at, &hit), &hit);
        REQUIRE(fabsf(LANE(back.y - at.y, 0)) <= precision * fabsf(dy) + float_step);
        REQUIRE(fabsf(LANE(back.z - at.z, 0)) <= precision * fabsf(dz) + float_step);
        REQUIRE(fabsf(LANE(back.yy, 0) - yy) <= precision * yy && fabsf(LANE(back.zz, 0) - zz) <= precision * zz);
    }
    /* Rounding up carries into the exponent, and not into the other half. */
    const Int word = pack_halves(REAL(1.999F), REAL(-3.999F));
    ck_assert(LANE(high_half(word), 0) == 2 && LANE(low_half(word), 0) == -4);
}
END_TEST

START_TEST(the_smoother_takes_the_weighted_mean_of_predictions_that_agree) {
    const Position own = {REAL(1.0F), REAL(-100.0F), REAL(0.01F), REAL(0.002F), REAL(0.04F)};
    Prediction other = {REAL(1.2F), REAL(-100.1F), REAL(0.03F), REAL(0.01F)};
    LANE(other.y, 1) = 2;
    Mask mask = everywhere(true);
    LANE(mask, 2) = 0;
    const Position both = interpolate(&own, &other, mask);
    ck_assert_float_eq_tol(LANE(both.y, 0), 1.05F, 1e-3F);
    ck_assert_float_eq_tol(LANE(both.z, 0), -100.08F, 1e-3F);
    ck_assert_float_eq_tol(LANE(both.yy, 0), 0.0075F, 3e-5F);
    ck_assert_float_eq_tol(LANE(both.zz, 0), 0.008F, 3e-5F);
    for (int lane = 1; lane <= 2; lane++)
        ck_assert(LANE(both.y, lane) == 1 && LANE(both.z, lane) == -100 && LANE(both.yy, lane) == 0.01F);
}
END_TEST

START_TEST(elementary_functions_are_as_precise_as_they_say) {
    Random random = 8;
    for (int k = 0; k < 100 * CASES; k++) {
        const float a = (float)random_log_between(&random, 1e-12, 1e12);
        REQUIRE(fabs(LANE(rough_log(REAL(a)), 0) - log((double)a)) < 0.031);
        REQUIRE(fabs(LANE(rough_inverse(REAL(a)), 0) * (double)a - 1) < 3e-3);
        REQUIRE(fabs(LANE(rough_rsqrt(REAL(a)), 0) * sqrt((double)a) - 1) < 3e-3);
        REQUIRE(fabs(LANE(rough_sqrt(REAL(a)), 0) / sqrt((double)a) - 1) < 3e-3);
        const double fine = LANE(fine_inverse(REAL(a)), 0) * (double)a;
        REQUIRE(fine <= 1 && fine > 1 - 2e-5);
        REQUIRE(fabs(LANE(fine_rsqrt(REAL(a)), 0) * sqrt((double)a) - 1) < 2e-5);
        const double wanted = k % 2 ? random_between(&random, -M_PI, M_PI) : random_log_between(&random, 1e-9, 1);
        const float y = (float)(a * sin(wanted)), x = (float)(a * cos(wanted));
        const double angle = atan2((double)y, (double)x);
        REQUIRE(fabs(LANE(vatan2(REAL(y), REAL(x)), 0) - angle) < 2e-6 * fmin(1, fabs(angle)));
    }
    ck_assert_float_eq(LANE(vatan2(REAL(0.0F), REAL(0.0F)), 0), 0);
    ck_assert_float_eq(LANE(rough_sqrt(REAL(0.0F)), 0), 0);
    ck_assert_float_eq(LANE(clamp_abs(REAL(NAN), 3), 0), -3);
    ck_assert_int_eq(LANE(to_int(REAL(INFINITY)), 0), 1000000000);
    for (int bit = 0; bit < 31; bit++) ck_assert_int_eq(LANE(lowest_bit(INT(1 << 30 | 1 << bit)), 0), bit);
}
END_TEST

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
static void integrate(const TpcDetector *detector, const Exact *from, double alpha, double to_alpha, double to_x,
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

static TrackState propagate(const Context *ctx, const Exact *from, int sector, float to_x) {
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
        Chain chain = {0};
        trial_begin(NULL, tpc_detector_nominal());
        trial_set("gas_energy_loss", 0);
        trial.detector.bz = fields[k % 3];
        chain_begin(&chain, device, &trial.detector, trial.settings, 0);
        const double tgl = (k < SECTORS_PER_SIDE ? 1 : -1) * random_between(&random, 0.1, 0.9);
        const double qpt = random_between(&random, -3, 3);
        const double y = random_between(&random, -14, 14), snp = 42 * chain.context.bend * qpt;
        const Exact from = {.x = 85, .p = {y, 85 * tgl, snp, tgl, qpt}};
        const TrackState state = propagate(&chain.context, &from, k, 230);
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

SUITE(kalman, a_move_follows_the_circle, a_rotation_carries_the_errors_to_the_new_plane,
      a_helix_that_turns_back_says_so_and_stays_finite, scattering_is_two_independent_kicks,
      an_update_is_the_least_squares_solution, the_chi2_of_five_parameters_uses_every_correlation,
      a_lane_that_sits_out_keeps_its_values, a_split_move_follows_the_circle,
      a_split_rotation_carries_the_transverse_errors, a_split_helix_that_turns_back_says_so,
      split_scattering_has_the_variances_of_the_full_one,
      a_split_update_is_the_least_squares_solution_without_correlation,
      a_lane_that_sits_out_the_split_filter_keeps_its_values, a_packed_prediction_is_rounded_to_eight_bits,
      the_smoother_takes_the_weighted_mean_of_predictions_that_agree, elementary_functions_are_as_precise_as_they_say,
      propagation_through_the_polynomial_field_obeys_the_lorentz_force)
