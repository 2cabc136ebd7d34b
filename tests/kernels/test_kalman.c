/* The Kalman filter against textbook matrices in double precision. Jacobians are numerical, from exact circles. */
#include "tests/support/helpers.h"

#include "math/split_kalman.h"
#include "sim/random.h"
#include "track/state/propagation.h"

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

/* Over a row or two, and over the longest step of a quick fit. */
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

SUITE(kalman, a_move_follows_the_circle, a_rotation_carries_the_errors_to_the_new_plane,
      a_helix_that_turns_back_says_so_and_stays_finite, scattering_is_two_independent_kicks,
      an_update_is_the_least_squares_solution, the_chi2_of_five_parameters_uses_every_correlation,
      a_lane_that_sits_out_keeps_its_values, a_split_move_follows_the_circle,
      a_split_rotation_carries_the_transverse_errors, a_split_helix_that_turns_back_says_so,
      split_scattering_has_the_variances_of_the_full_one,
      a_split_update_is_the_least_squares_solution_without_correlation,
      a_lane_that_sits_out_the_split_filter_keeps_its_values)
