/* Fits the error model to the hits' unbiased residuals, by maximum likelihood.
 *
 * A residual r has the covariance S = P + sum of w_k T_k, where P is the smoothed track's and T_k is term k of the
 * model, or with the probability f the covariance k^2 S. Each turn first finds for every hit the probability t that it
 * is of the tail, and from those f and k (expectation-maximisation). Then u r r^T, with u = 1 - t + t / k^2, estimates
 * S, and the weights follow from a linear fit to u r r^T - P in the metric tr(S^-1 A S^-1 B) (Fisher scoring). With S =
 * L L^T, that is plain least squares on the three elements of L^-1 A L^-T. No weight may be negative. */
#include "model/fit/tools.h"

#include <stdlib.h>

enum { TURNS = 5 };
/* A hit is used if the track has so many others on each side: at the ends, the prediction says too little. */
enum { FEWEST_NEIGHBOURS = 3 };
/* Halves are compared where each has so many hits, on tracks below this |q/pT| (c/GeV): scattering would hide the hits'
 * errors. */
enum { FEWEST_IN_HALF = 12 };
static const double MOST_HALVES_QPT = 2.5;
/* The tail stays a tail: it may not take over the core's job. */
static const double MOST_TAIL_SHARE = 0.05, LEAST_TAIL_SCALE = 2;
/* A step of the correlation changes it by at most this factor. */
static const double LARGEST_STEP = 2;

/* Symmetric 2 by 2. */
typedef struct {
    float yy, yz, zz;
} Covariance;

typedef struct {
    Covariance terms[TERM_COUNT], track, product; /* the last is r r^T */
} HitTerms;

static bool is_used(const HitSample *sample) {
    return sample->hits_inside >= FEWEST_NEIGHBOURS && sample->hits_outside >= FEWEST_NEIGHBOURS;
}

static Covariance lane_of(const Position *at, int lane) {
    return (Covariance){LANE(at->yy, lane), LANE(at->yz, lane), LANE(at->zz, lane)};
}

static Covariance errors_of(const Context *ctx, const HitSample *sample) {
    const Crossing crossing = crossing_of(ctx, sample, INT(0));
    const LocalCluster cluster = cluster_of(sample, INT(0));
    const Position at = measure_cluster(ctx, &crossing, &cluster).at;
    return lane_of(&at, 0);
}

static Covariance track_covariance(const HitSample *sample) {
    return (Covariance){sample->track_variance[0], 0, sample->track_variance[1]};
}

static Covariance residual_product(const HitSample *sample) {
    const float *r = sample->residual;
    return (Covariance){r[0] * r[0], r[0] * r[1], r[1] * r[1]};
}

/* A term is what the model gives if its weight is 1 and all others are 0. Each lane takes a hit. */
static void find_terms(const ModelFit *fit, const Context alone[TERM_COUNT], Int index, HitTerms hits[LANES]) {
    const Crossing crossing = crossing_of(&fit->context, fit->samples.at->at, index);
    const LocalCluster cluster = cluster_of(fit->samples.at->at, index);
    for (int k = 0; k < TERM_COUNT; k++) {
        const Position at = measure_cluster(&alone[k], &crossing, &cluster).at;
        EACH_LANE (lane) hits[lane].terms[k] = lane_of(&at, lane);
    }
}

/* The last few hits, which do not fill the lanes, are left out. */
static size_t list_terms(const ModelFit *fit, HitTerms *hits) {
    Context alone[TERM_COUNT];
    for (int k = 0; k < TERM_COUNT; k++) {
        alone[k] = fit->context;
        for (int other = 0; other < TERM_COUNT; other++) alone[k].model.weight[other] = other == k;
    }
    size_t count = 0;
    Int index = INT(0);
    EACH_SAMPLE (sample, fit->samples) {
        if (!is_used(sample)) continue;
        hits[count].track = track_covariance(sample);
        hits[count].product = residual_product(sample);
        LANE(index, count % LANES) = (int32_t)(sample - fit->samples.at->at);
        if (++count % LANES == 0) find_terms(fit, alone, index, hits + count - LANES);
    }
    return count - count % LANES;
}

/* L^-1, for S = L L^T. It turns (y, z) into (a y, b y + c z). */
typedef struct {
    double a, b, c;
} Whitening;

static bool whitening_of(double yy, double yz, double zz, Whitening *whitening) {
    const double c = 1 / sqrt(zz - yz * yz / yy);
    *whitening = (Whitening){1 / sqrt(yy), -c * yz / yy, c};
    return isfinite(whitening->a) && isfinite(c);
}

static bool find_whitening(const HitTerms *hit, const double *weights, Whitening *whitening) {
    double yy = hit->track.yy, yz = 0, zz = hit->track.zz;
    for (int k = 0; k < TERM_COUNT; k++) {
        yy += weights[k] * hit->terms[k].yy;
        yz += weights[k] * hit->terms[k].yz;
        zz += weights[k] * hit->terms[k].zz;
    }
    return whitening_of(yy, yz, zz, whitening);
}

/* The elements yy, yz and zz of L^-1 M L^-T. */
static void whiten(const Whitening *w, const Covariance *m, double out[3]) {
    out[0] = w->a * w->a * m->yy;
    out[1] = w->a * (w->b * m->yy + w->c * m->yz);
    out[2] = w->b * w->b * m->yy + 2 * w->b * w->c * m->yz + w->c * w->c * m->zz;
}

typedef struct {
    double weights[TERM_COUNT], tail_share, k2;
} Estimate;

/* A hit further off than `most_chi2` is one that the last fit would reject. */
static void improve(Estimate *estimate, const HitTerms *hits, size_t count, double most_chi2) {
    NormalEquations equations = {.size = TERM_COUNT};
    double used = 0, in_tail = 0, tail_chi2 = 0;
    const double k2 = estimate->k2, odds = (1 - estimate->tail_share) / estimate->tail_share * k2;
    for (const HitTerms *hit = hits; hit < hits + count; hit++) {
        Whitening whitening;
        double product[3], track[3], terms[3][TERM_COUNT];
        if (!find_whitening(hit, estimate->weights, &whitening)) continue;
        whiten(&whitening, &hit->product, product);
        whiten(&whitening, &hit->track, track);
        const double chi2 = product[0] + product[2];
        if (!(chi2 < most_chi2)) continue;
        const double tail = 1 / (1 + odds * exp(-0.5 * chi2 * (1 - 1 / k2)));
        used++;
        in_tail += tail;
        tail_chi2 += tail * chi2;
        for (int k = 0; k < TERM_COUNT; k++) {
            double white[3];
            whiten(&whitening, &hit->terms[k], white);
            for (int i = 0; i < 3; i++) terms[i][k] = white[i];
        }
        /* The element off the diagonal stands twice in the matrix. */
        for (int i = 0; i < 3; i++)
            add_equation(&equations, terms[i], (1 - tail + tail / k2) * product[i] - track[i], i == 1 ? 2 : 1);
    }
    if (!(in_tail > 0)) return;
    /* The sampled tracks are stiff, so their crossings lack charge mostly by chance, and not for a missing part. A fit
     * would make that term too small for the soft tracks that need it. Without a diagonal, it keeps its weight. */
    equations.a[TERM_PARTIAL][TERM_PARTIAL] = 0;
    solve_from(&equations, 0, estimate->weights);
    estimate->tail_share = fmin(in_tail / used, MOST_TAIL_SHARE);
    estimate->k2 = fmax(tail_chi2 / (2 * in_tail), LEAST_TAIL_SCALE * LEAST_TAIL_SCALE);
}

static bool fit_errors(ModelFit *fit) {
    Context *ctx = &fit->context;
    HitTerms *hits = malloc((size_t)fit->samples.count * TPC_ROWS * sizeof *hits);
    if (!hits) return false;
    const size_t count = list_terms(fit, hits);
    Estimate estimate = {.tail_share = ctx->settings.tail_share, .k2 = 1 / ctx->model.inverse_k2};
    for (int k = 0; k < TERM_COUNT; k++) estimate.weights[k] = ctx->model.weight[k];
    for (int turn = 0; turn < TURNS; turn++)
        improve(&estimate, hits, count, turn ? ctx->settings.reject_chi2 : INFINITY);
    free(hits);
#define SET_TERM(term, setting, power) set_fitted(ctx, #setting, pow(estimate.weights[TERM_##term], 1.0 / (power)));
    ERROR_TERMS(SET_TERM)
    set_fitted(ctx, "tail_share", estimate.tail_share);
    set_fitted(ctx, "tail_scale", sqrt(estimate.k2));
    return true;
}

/* Minus the log-likelihood of the residual. A hit that would be rejected costs the same however far off it is. */
static double residual_misfit(const Context *ctx, const Context *tried, const HitSample *sample) {
    if (!is_used(sample)) return 0;
    const Covariance errors = errors_of(tried, sample), track = track_covariance(sample),
                     product = residual_product(sample);
    Whitening whitening;
    double white[3];
    if (!whitening_of(errors.yy + track.yy, errors.yz, errors.zz + track.zz, &whitening)) return 0;
    whiten(&whitening, &product, white);
    const double chi2 = fmin(white[0] + white[2], ctx->settings.reject_chi2);
    const double share = tried->settings.tail_share, per_k2 = tried->model.inverse_k2;
    const double density = (1 - share) * exp(-0.5 * chi2 * (1 - per_k2)) + share * per_k2;
    return 0.5 * chi2 * per_k2 - log(whitening.a * whitening.c * density);
}

static bool judge_errors(const ModelFit *fit, const Context *tried, double *misfits) {
    return judge_hits(fit, tried, residual_misfit, misfits);
}

/* Errors that are 3% off cost about so much. */
const SettingGroup HIT_ERRORS = {fit_errors, judge_errors, 0.2};

/* ---- pulls ---- */

/* These give NaN for a hit that has none. */
typedef double Pull(const Context *ctx, const HitSample *sample, int axis);

static double hit_pull(const Context *ctx, const HitSample *sample, int axis) {
    if (!is_used(sample)) return NAN;
    const Covariance errors = errors_of(ctx, sample);
    return fabsf(sample->residual[axis]) / sqrtf((axis ? errors.zz : errors.yy) + sample->track_variance[axis]);
}

static double halves_pull(const Context *ctx, const HitSample *sample, int axis) {
    const bool stiff = ctx->bend == 0 || fabsf(sample->qpt) < MOST_HALVES_QPT;
    if (!stiff || min_int(sample->hits_inside, sample->hits_outside) < FEWEST_IN_HALF) return NAN;
    return fabsf(sample->halves_difference[axis]) / sqrtf(sample->halves_variance[axis]);
}

static double width_of(ModelFit *fit, Pull *pull_of, int axis) {
    size_t count = 0;
    EACH_SAMPLE (sample, fit->samples) {
        const double pull = pull_of(&fit->context, sample, axis);
        if (isfinite(pull)) fit->scratch[count++] = (float)pull;
    }
    return count ? quantile(fit->scratch, count, ONE_SIGMA) : NAN;
}

TpcPulls measure_pulls(ModelFit *fit) {
    return (TpcPulls){{width_of(fit, hit_pull, 0), width_of(fit, hit_pull, 1)},
                      {width_of(fit, halves_pull, 0), width_of(fit, halves_pull, 1)}};
}

static double correlated_rows(const Context *ctx, int axis) {
    return axis ? ctx->settings.correlated_rows_z : ctx->settings.correlated_rows_y;
}

/* The halves' variances are proportional to the setting. It is kept from 1 up: what both halves share does not
 * show between them, and errors cannot average out faster than independent ones. */
static bool fit_correlation(ModelFit *fit) {
    for (int axis = 0; axis < 2; axis++) {
        const double step = pow(width_of(fit, halves_pull, axis), 2), rows = correlated_rows(&fit->context, axis);
        if (isfinite(step))
            set_fitted(&fit->context, axis ? "correlated_rows_z" : "correlated_rows_y",
                       fmax(rows * fmin(fmax(step, 1 / LARGEST_STEP), LARGEST_STEP), 1));
    }
    return true;
}

static double halves_misfit(const Context *ctx, const Context *tried, const HitSample *sample) {
    double misfit = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double excess =
            log(halves_pull(ctx, sample, axis) * sqrt(correlated_rows(ctx, axis) / correlated_rows(tried, axis)));
        if (isfinite(excess)) misfit += quantile_misfit(excess, ONE_SIGMA);
    }
    return misfit;
}

static bool judge_correlation(const ModelFit *fit, const Context *tried, double *misfits) {
    return judge_hits(fit, tried, halves_misfit, misfits);
}

const SettingGroup ROW_CORRELATION = {fit_correlation, judge_correlation, 0.02};
