/* The smoother's packed predictions, and its weighted mean. */
#include "tests/support/helpers.h"

#include "sim/random.h"
#include "track/state/smoother.h"

/* The error in position is a share of the distance from the hit, however far from the origin both lie. */
START_TEST(a_packed_prediction_is_rounded_to_eight_bits) {
    const double precision = 1.0 / 256, float_step = 2e-5;
    Random random = 16;
    for (int k = 0; k < 3000; k++) {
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

SUITE(smoother, a_packed_prediction_is_rounded_to_eight_bits,
      the_smoother_takes_the_weighted_mean_of_predictions_that_agree)
