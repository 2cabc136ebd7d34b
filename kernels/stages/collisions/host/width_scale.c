/* Widths depend on the threshold, the gain and the gas, and the cluster model knows those only roughly. But primaries
 * show their time to within the spread of vertices. So each event's own primaries tell what the widths mean, and how
 * well. */
#include "stages/collisions/host/fit_peaks.h"

#include "math/scalar.h"

/* The error of the widths' time is fitted as a sum of these terms. */
enum { BY_ONE, BY_DRIFT, BY_TRAIT, TERMS = BY_TRAIT + WIDTH_TRAITS };

/* In bins: the error that no number of clusters removes, and how far off the model may be before any primary is seen.
 */
static const double LEAST_ERROR = 16, MODEL_ERROR = 80;
/* Drifts count from here, and in this unit (bins), so that all terms are about 1. */
static const double USUAL_DRIFT = 250;
/* A clue with a larger variance (bins^2) rests on too few clusters to teach anything. */
static const double VAGUEST = 100.0 * 100;
/* Widths that follow less than this share of the drift say nothing. */
static const double LEAST_RESPONSE = 0.2;

static double error_of(const TimeClues *clues) { return clues->by_widths - clues->pointing; }

static void terms_of(const TimeClues *clues, double terms[TERMS]) {
    terms[BY_ONE] = 1;
    terms[BY_DRIFT] = (clues->drift + error_of(clues)) / USUAL_DRIFT - 1;
    for (int k = 0; k < WIDTH_TRAITS; k++) terms[BY_TRAIT + k] = clues->traits[k] / USUAL_DRIFT;
}

/* Solves the normal equations, whose last column is the right side. They are positive definite. */
static void solve(double matrix[TERMS][TERMS + 1], double solution[TERMS]) {
    for (int pivot = 0; pivot < TERMS; pivot++)
        for (int row = 0; row < TERMS; row++) {
            const double share = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = pivot; column <= TERMS; column++) matrix[row][column] -= share * matrix[pivot][column];
        }
    for (int row = 0; row < TERMS; row++) solution[row] = matrix[row][TERMS] / matrix[row][row];
}

typedef struct {
    double factors[TERMS];
    double inflation; /* of the variances */
    int used;
} Scale;

/* One round of least squares, in which legs that lie far from the last round's result weigh less. */
static Scale improve(const Scale *last, const TimeClues *sample, int32_t count, double vertex_variance) {
    double matrix[TERMS][TERMS + 1] = {{0}}, chi2 = 0;
    Scale next = {0};
    for (int k = 0; k < TERMS; k++) matrix[k][k] = 1 / (MODEL_ERROR * MODEL_ERROR);
    for (const TimeClues *clues = sample; clues < sample + count; clues++) {
        if (clues->side == NONE || !(clues->widths_variance < VAGUEST)) continue;
        double terms[TERMS + 1], residual = terms[TERMS] = error_of(clues);
        terms_of(clues, terms);
        for (int k = 0; k < TERMS; k++) residual -= last->factors[k] * terms[k];
        const double own = clues->widths_variance + LEAST_ERROR * LEAST_ERROR,
                     variance = last->inflation * own + vertex_variance;
        const double trust = 8 / (7 + residual * residual / variance);
        const double weight = trust / variance;
        for (int row = 0; row < TERMS; row++)
            for (int column = 0; column <= TERMS; column++) matrix[row][column] += weight * terms[row] * terms[column];
        chi2 += (trust * residual * residual - vertex_variance) / own;
        next.used++;
    }
    solve(matrix, next.factors);
    const double imagined = 2 * TERMS; /* legs that stand for the model's word */
    next.inflation = fmax((chi2 + 2 * imagined) / (next.used + imagined), 0.5);
    return next;
}

WidthScale fit_width_scale(const Context *ctx, const TimeClues *sample, int32_t count) {
    const double spread = spread_in_bins(ctx);
    Scale scale = {.inflation = 10};
    for (int round = 0; round < 4; round++) scale = improve(&scale, sample, count, spread * spread);
    /* drift of the widths = true drift - error, and the error is linear in the true drift. */
    const double response = 1 - scale.factors[BY_DRIFT] / USUAL_DRIFT;
    if (!ctx->model.measured.widths || !(response > LEAST_RESPONSE))
        return (WidthScale){.slope = 1, .by_variance = 1, .least_variance = UNKNOWN_VARIANCE};
    const double by_variance = scale.inflation / (response * response);
    WidthScale made = {.slope = (float)(1 / response),
                       .offset = (float)((scale.factors[BY_ONE] - scale.factors[BY_DRIFT]) / response),
                       .by_variance = (float)by_variance,
                       .least_variance = (float)(by_variance * LEAST_ERROR * LEAST_ERROR +
                                                 MODEL_ERROR * MODEL_ERROR * TERMS / (TERMS + scale.used))};
    for (int k = 0; k < WIDTH_TRAITS; k++)
        made.by_trait[k] = (float)(scale.factors[BY_TRAIT + k] / USUAL_DRIFT / response);
    return made;
}
