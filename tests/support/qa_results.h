/* What QA makes of an event of tests/support/qa_toy.h. The assertions look at a variable named `results`. */
#ifndef TESTS_SUPPORT_QA_RESULTS_H
#define TESTS_SUPPORT_QA_RESULTS_H

#include "qa/results.h"
#include "tests/support/helpers.h"
#include "tests/support/qa_toy.h"

typedef struct {
    json_t *figures;
    QaHistograms histograms;
} Results;

/* Gives the last `count` hits of the latest track to another particle. */
void spoil(Toy *toy, uint32_t other, int count);

void add_toy(Qa *qa, const Toy *toy);
Results results_of(Toy *toy); /* destroys the toy */
void free_results(Results *results);

QaValue figure(const Results *results, const char *block, const char *name);
double cell(const Results *results, const char *name, double x);

#define ASSERT_NEAR(block, name, expected, within)                                                                     \
    ck_assert_double_eq_tol(figure(&results, block, name).value, expected, within)
#define ASSERT_FIGURE(block, name, expected) ASSERT_NEAR(block, name, expected, 1e-9)
#define ASSERT_CELL(name, x, expected) ck_assert_double_eq_tol(cell(&results, name, x), expected, 1e-9)

#endif
