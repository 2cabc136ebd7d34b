/* Fits the corrections of dE/dx and the chambers' gains, by least squares in ln(sample). Two things are known:
 *
 * - A particle's ionisation is the same in all of its rows. So within a track no feature or chamber may tell whether a
 *   sample lies above or below a low quantile. Only that side counts, so the Landau tail has no say.
 * - Most particles are pions, whose dE/dx depends on the momentum alone. So nothing may tell how far a track lies from
 *   a smooth curve through them. This ties together sectors and dip angles, which no single track does.
 *
 * The charge lost below the threshold shows in that a sample depends more on the path for faint tracks than for heavy
 * ones. */
#include "model/fit/tools.h"

#include <stdlib.h>

enum { TURNS = 4, CURVE_TURNS = 5, CURVE_TERMS = 4 };
/* The unknowns, after the terms: the threshold, the pions' curve, and the logarithms of the gains. */
enum { THRESHOLD = DEDX_TERM_COUNT, CURVE, GAINS = CURVE + CURVE_TERMS, UNKNOWNS = GAINS + TPC_CHAMBERS };
_Static_assert((int)UNKNOWNS <= (int)MOST_UNKNOWNS, "the normal equations have room");

enum { FEWEST_DEDX_SAMPLES = 30 };
static const double QUANTILE = 0.35;
/* The quantiles so far to either side of it give the density of samples there, which sets the size of a step. */
static const double QUANTILE_SPAN = 0.15;
/* The least such range of ln(sample), for charges without noise. */
static const double LEAST_RANGE = 0.02;
/* The momenta (GeV/c) over which the pions' ln(dE/dx) is a cubic in ln(p). */
static const double LEAST_MOMENTUM = 0.25, MOST_MOMENTUM = 2;
/* A track so far from the curve, in ln(dE/dx), is as likely another particle as a pion. While the band is wider than
 * that, so many times its median distance counts instead. */
static const double BAND = 0.12, BAND_BY_DISTANCE = 2;
/* What a step of 1 in an unknown costs, in samples that are off by 1. That for a gain stands for a spread of 20%. */
static const double TERM_STIFFNESS = 1, THRESHOLD_STIFFNESS = 1e-4, GAIN_STIFFNESS = 6, HELD_FAST = 1e15;

/* A track under the corrections so far. */
typedef struct {
    int count;             /* of samples; 0 if they are too few */
    double quantile, step; /* the sample at QUANTILE, and 1 / the density of ln(sample) there */
    double level;          /* ln(dE/dx) */
    bool on_curve;         /* its momentum is one that the curve holds for */
    double curve_terms[CURVE_TERMS];
    double distance, weight; /* of its level from the curve, and how much it counts as a pion */
} Level;

/* Fills `values` by row. */
static Level level_of(const Context *ctx, const TrackCharges *track, const double *x, float *values) {
    float sorted[TPC_ROWS];
    size_t count = 0;
    double per_momentum = 0;
    for (int row = 0; row < TPC_ROWS; row++) {
        const ChargeSample *sample = &track->at[row];
        if (sample->chamber == NONE) continue;
        double correction = x[GAINS + sample->chamber];
        for (int k = 0; k < DEDX_TERM_COUNT; k++) correction += x[k] * sample->feature[k];
        values[row] =
            fmaxf(sample->charge + (float)x[THRESHOLD], LEAST_CHARGE) * sample->factor * expf((float)-correction);
        sorted[count++] = values[row];
        per_momentum = sample->per_momentum;
    }
    if (count < FEWEST_DEDX_SAMPLES) return (Level){0};
    const size_t kept = (size_t)ceil(ctx->settings.dedx_fraction * (double)count);
    double sum = 0;
    select_rank(sorted, count, kept - 1);
    for (size_t i = 0; i < kept; i++) sum += sorted[i];
    const double high = quantile(sorted, count, QUANTILE + QUANTILE_SPAN),
                 low = quantile(sorted, count, QUANTILE - QUANTILE_SPAN);
    const bool has_field = ctx->bend != 0;
    const double u = has_field ? log(per_momentum) : 0;
    return (Level){.count = (int)count,
                   .quantile = quantile(sorted, count, QUANTILE),
                   .step = fmax(log(high / low), LEAST_RANGE) / (2 * QUANTILE_SPAN),
                   .level = log(sum / (double)kept),
                   .on_curve = !has_field || (per_momentum * LEAST_MOMENTUM < 1 && per_momentum * MOST_MOMENTUM > 1),
                   .curve_terms = {1, u, u * u, u * u * u}};
}

#define EACH_ON_CURVE(track, levels, count)                                                                            \
    for (Level *track = (levels); (track) < (levels) + (count); (track)++)                                             \
        if ((track)->on_curve)

/* Fits the curve to the band's core, starting from the median, and gives the tracks their distances and weights. */
static void fit_curve(Level *levels, int count) {
    float sizes[MOST_CHARGE_TRACKS];
    size_t used = 0;
    EACH_ON_CURVE(track, levels, count) sizes[used++] = (float)track->level;
    if (!used) return;
    double curve[CURVE_TERMS] = {quantile(sizes, used, 0.5)};
    for (int turn = 0; turn < CURVE_TURNS; turn++) {
        NormalEquations equations = {.size = CURVE_TERMS};
        used = 0;
        EACH_ON_CURVE(track, levels, count) {
            track->distance = track->level;
            for (int k = 0; k < CURVE_TERMS; k++) track->distance -= curve[k] * track->curve_terms[k];
            sizes[used++] = (float)fabs(track->distance);
        }
        const double band = fmax(BAND, BAND_BY_DISTANCE * quantile(sizes, used, 0.5));
        EACH_ON_CURVE(track, levels, count) {
            track->weight = 1 / (1 + pow(track->distance / band, 4));
            add_equation(&equations, track->curve_terms, track->level, track->weight);
        }
        solve_from(&equations, -INFINITY, curve);
    }
}

static void find_levels(const ModelFit *fit, const double *x, Level *levels) {
    for (int i = 0; i < fit->samples.charges_count; i++)
        levels[i] = level_of(&fit->context, &fit->samples.charges[i], x, fit->scratch + (size_t)i * TPC_ROWS);
    fit_curve(levels, fit->samples.charges_count);
}

/* add_equation for one sample, whose coefficient is 1 for its chamber's gain and 0 for all others from CURVE on. */
static void add_sample(NormalEquations *equations, const double slopes[CURVE], int gain, double value) {
    for (int i = 0; i < CURVE; i++) {
        for (int j = 0; j <= i; j++) equations->a[i][j] += slopes[i] * slopes[j];
        equations->a[gain][i] += slopes[i];
        equations->b[i] += slopes[i] * value;
    }
    equations->a[gain][gain]++;
    equations->b[gain] += value;
}

/* Adds a track's equations for a Newton step. The threshold's slope goes by the charge that is expected, not by the
 * one seen, or the fit would add charge merely to narrow the samples. */
static void add_track(NormalEquations *equations, const TrackCharges *track, const Level *level, const float *values,
                      double threshold) {
    double mean[UNKNOWNS] = {0}, sum = 0;
    const double share = 1.0 / level->count;
    for (int row = 0; row < TPC_ROWS; row++) {
        const ChargeSample *sample = &track->at[row];
        if (sample->chamber == NONE) continue;
        double slopes[CURVE];
        for (int k = 0; k < DEDX_TERM_COUNT; k++) slopes[k] = sample->feature[k];
        slopes[THRESHOLD] = -values[row] / (level->quantile * (sample->charge + threshold + LEAST_CHARGE));
        const double side = (QUANTILE - (values[row] <= level->quantile)) * level->step;
        add_sample(equations, slopes, GAINS + sample->chamber, side);
        for (int k = 0; k < CURVE; k++) mean[k] += share * slopes[k];
        mean[GAINS + sample->chamber] += share;
        sum += side;
    }
    /* The track's own ionisation is free: taking out the mean of its equations leaves only their differences. */
    add_equation(equations, mean, share * sum, -level->count);
    if (!level->on_curve) return;
    mean[THRESHOLD] *= exp(level->distance);
    for (int k = 0; k < CURVE_TERMS; k++) mean[CURVE + k] = level->curve_terms[k];
    add_equation(equations, mean, level->distance, level->weight * level->count);
}

static void read_unknowns(const Context *ctx, double x[UNKNOWNS]) {
#define READ_TERM(term, setting) x[DEDX_##term] = ctx->settings.setting;
    DEDX_TERMS(READ_TERM)
    x[THRESHOLD] = ctx->settings.dedx_threshold;
    for (int k = 0; k < CURVE_TERMS; k++) x[CURVE + k] = 0;
    for (int k = 0; k < TPC_CHAMBERS; k++)
        x[GAINS + k] = log(tpc_settings_get(&ctx->settings, chamber_gain_setting(k)));
}

/* Draws an unknown's step towards `wanted`. */
static void hold(NormalEquations *equations, int unknown, double wanted, double stiffness) {
    equations->a[unknown][unknown] += stiffness;
    equations->b[unknown] += stiffness * wanted;
}

/* The terms are always free, and so are the unknowns before `end`. All are drawn weakly to where they started. */
static bool find_unknowns(const ModelFit *fit, int end, double x[UNKNOWNS]) {
    Level *levels = malloc(((size_t)fit->samples.charges_count + 1) * sizeof *levels);
    if (!levels) return false;
    double start[UNKNOWNS];
    read_unknowns(&fit->context, start);
    read_unknowns(&fit->context, x);
    for (int turn = 0; turn < TURNS; turn++) {
        NormalEquations equations = {.size = UNKNOWNS};
        find_levels(fit, x, levels);
        for (int i = 0; i < fit->samples.charges_count; i++)
            if (levels[i].count)
                add_track(&equations, &fit->samples.charges[i], &levels[i], fit->scratch + (size_t)i * TPC_ROWS,
                          x[THRESHOLD]);
        for (int k = 0; k < UNKNOWNS; k++) {
            const bool is_free = k < end || (k >= CURVE && k < GAINS);
            const double stiffness = k == THRESHOLD ? THRESHOLD_STIFFNESS : k < GAINS ? TERM_STIFFNESS : GAIN_STIFFNESS;
            hold(&equations, k, start[k] - x[k], is_free ? stiffness : HELD_FAST);
        }
        double step[UNKNOWNS];
        solve_exactly(equations, step);
        /* A loss cannot be negative: then the others are fitted without it. */
        if (x[THRESHOLD] + step[THRESHOLD] < 0) {
            hold(&equations, THRESHOLD, -x[THRESHOLD], HELD_FAST);
            solve_exactly(equations, step);
        }
        for (int k = 0; k < UNKNOWNS; k++) x[k] += k >= CURVE && k < GAINS ? 0 : step[k];
    }
    free(levels);
    return true;
}

/* The other unknowns are free too, so that the gains do not make up for them. */
static bool fit_gains(ModelFit *fit) {
    double x[UNKNOWNS];
    if (!find_unknowns(fit, UNKNOWNS, x)) return false;
    for (int k = 0; k < TPC_CHAMBERS; k++)
        set_fitted(&fit->context, tpc_setting_info(chamber_gain_setting(k))->name, exp(x[GAINS + k]));
    return true;
}

static bool fit_terms(ModelFit *fit, int end) {
    double x[UNKNOWNS];
    if (!find_unknowns(fit, end, x)) return false;
#define SET_TERM(term, setting) set_fitted(&fit->context, #setting, x[DEDX_##term]);
    DEDX_TERMS(SET_TERM)
    if (end > THRESHOLD) set_fitted(&fit->context, "dedx_threshold", x[THRESHOLD]);
    return true;
}

static bool fit_factors(ModelFit *fit) { return fit_terms(fit, THRESHOLD); }
static bool fit_corrections(ModelFit *fit) { return fit_terms(fit, THRESHOLD + 1); }

/* By the width of the pions' band. A track far outside it costs the same wherever it lies. */
static bool judge_band(const ModelFit *fit, const Context *tried, double *misfits) {
    Level *levels = malloc(((size_t)fit->samples.charges_count + 1) * sizeof *levels);
    if (!levels) return false;
    double x[UNKNOWNS];
    read_unknowns(tried, x);
    find_levels(fit, x, levels);
    EACH_ON_CURVE(track, levels, fit->samples.charges_count)
    misfits[track - levels] += 1 - 1 / (1 + pow(track->distance / BAND, 2));
    free(levels);
    return true;
}

const SettingGroup CHAMBER_GAINS = {fit_gains, judge_band, 0}, DEDX_FACTORS = {fit_factors, judge_band, 0},
                   DEDX_CORRECTIONS = {fit_corrections, judge_band, 0};
