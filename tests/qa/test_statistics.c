/* Intervals, quantiles and the rank test, against values worked out by hand. */
#include "tests/support/helpers.h"

#include <math.h>

#include "qa/statistics.h"

START_TEST(an_interval_stays_between_zero_and_one) {
    const QaInterval all = qa_binomial_interval(9, 9), half = qa_binomial_interval(5000, 10000);
    ck_assert_double_eq_tol(all.centre + all.half_width, 1, 1e-12);
    ck_assert_double_eq_tol(all.centre - all.half_width, 0.9, 1e-12);
    ck_assert_double_eq_tol(half.half_width, 0.005, 1e-6);
}
END_TEST

START_TEST(hits_that_go_wrong_together_count_as_one) {
    QaRatio tracks = {0}, hits = {0};
    for (int64_t i = 0; i < 400; i++) qa_ratio_add(&tracks, i % 2, 1), qa_ratio_add(&hits, 100 * (i % 2), 100);
    ck_assert_double_eq_tol(qa_ratio_error(&tracks), 0.025, 1e-4);
    ck_assert_double_eq_tol(qa_ratio_error(&hits), 0.025, 1e-4);
}
END_TEST

START_TEST(quantiles_are_good_to_a_bin) {
    static QaSpread spread;
    ck_assert(isnan(qa_spread_quantile(&spread, 0.5)));
    for (int i = 0; i <= 1000; i++) qa_spread_add(&spread, i % 2 ? i : -i);
    ck_assert_double_eq_tol(qa_spread_quantile(&spread, QA_ONE_SIGMA), 682.7, 1);
    qa_spread_add(&spread, NAN);
    ck_assert_double_gt(qa_spread_quantile(&spread, 1), 4000);
}
END_TEST

START_TEST(an_outlier_does_not_set_the_error_of_a_quantile) {
    static QaSpread spread;
    for (int i = 0; i < 1000; i++) qa_spread_add(&spread, i);
    qa_spread_add(&spread, 1e9);
    /* The slope is 1000, and the median's share errs by 0.5 / sqrt(n). */
    ck_assert_double_eq_tol(qa_spread_quantile_error(&spread, 0.5, 100), 50, 1);
    ck_assert_double_eq_tol(qa_spread_quantile_error(&spread, 0.5, 4), 250, 2);
}
END_TEST

START_TEST(the_rank_test_counts_arrangements) {
    const double low[] = {1, 2, 3, 4}, high[] = {5, 6, 7, 8}, mixed[] = {3.5, 6, 7, 8};
    ck_assert_double_eq_tol(qa_rank_test(low, 4, high, 4), 1.0 / 70, 1e-12);
    ck_assert_double_eq_tol(qa_rank_test(low, 4, mixed, 4), 2.0 / 70, 1e-12);
    ck_assert_double_eq_tol(qa_rank_test(high, 4, low, 4), 1, 1e-12);
    ck_assert_double_eq_tol(qa_rank_test((double[]){1, 2}, 2, (double[]){2, 3}, 2), 2.0 / 6, 1e-12);
}
END_TEST

START_TEST(many_samples_take_the_normal_approximation) {
    double first[30], second[30];
    for (int i = 0; i < 30; i++) first[i] = i, second[i] = i + 4.5;
    /* U = 575 against a mean of 450 and a variance of 30 * 30 * 61 / 12, so z = 1.8407 */
    ck_assert_double_eq_tol(qa_rank_test(first, 30, second, 30), 0.03284, 1e-4);
    ck_assert_double_eq_tol(qa_normal_limit(0.025), 1.95996, 1e-5);
}
END_TEST

SUITE(statistics, an_interval_stays_between_zero_and_one, hits_that_go_wrong_together_count_as_one,
      quantiles_are_good_to_a_bin, an_outlier_does_not_set_the_error_of_a_quantile, the_rank_test_counts_arrangements,
      many_samples_take_the_normal_approximation)
