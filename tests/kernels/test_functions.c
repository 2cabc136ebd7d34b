/* The kernels' elementary functions against the C library's. */
#include "tests/support/helpers.h"

#include "math/functions.h"
#include "sim/random.h"

START_TEST(elementary_functions_are_as_precise_as_they_say) {
    Random random = 8;
    for (int k = 0; k < 30000; k++) {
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

SUITE(functions, elementary_functions_are_as_precise_as_they_say)
