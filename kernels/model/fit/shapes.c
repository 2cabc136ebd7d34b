/* What a clean cluster looks like: its width against drift, and the charge of a minimum-ionising particle. */
#include "model/fit/tools.h"

/* Widths are taken from crossings that add less than this (cm^2): a longer one may not fit into one cluster. */
static const double MOST_SMEAR = 0.15;
/* A median is found by reweighting, in so many turns. Distances (cm^2) below the least one count as that. */
enum { MEDIAN_TURNS = 10 };
static const double LEAST_DISTANCE = 1e-3;
/* Fewer values than this leave a setting as it is. */
enum { FEWEST_WIDTHS = 500, FEWEST_MIPS = 20 };
/* Most particles with such momenta (GeV/c) are pions at their minimum of ionisation. */
static const double LEAST_MIP_MOMENTUM = 0.35, MOST_MIP_MOMENTUM = 0.6;

static double smear_of(const Context *ctx, const HitSample *sample, int axis) {
    const double span = sample->slope[axis] * ctx->geometry->rows[sample->row].pad_height;
    return span * span * UNIFORM_VARIANCE;
}

static bool shows_width(const Context *ctx, const HitSample *sample, int axis) {
    return sample->flags == 0 && sample->width[axis] > 0 && smear_of(ctx, sample, axis) < MOST_SMEAR;
}

/* The line is width^2 = response^2 pitch^2 + seen (diffusion^2 drift + smear). These are its two terms. */
static void width_terms(const Context *ctx, const HitSample *sample, int axis, double terms[2]) {
    const double pitch = axis ? bin_length(ctx) : ctx->geometry->rows[sample->row].pad_width;
    const Real diffusion = axis ? diffusion_z(ctx, REAL(sample->drift)) : diffusion_y(ctx, REAL(sample->drift));
    terms[0] = pitch * pitch;
    terms[1] = LANE(diffusion, 0) + smear_of(ctx, sample, axis);
}

/* Its weights, as the settings have them. */
static void width_line(const Context *ctx, int axis, double x[2]) {
    const double response = axis ? ctx->settings.width_time : ctx->settings.width_pad;
    x[0] = response * response;
    x[1] = axis ? ctx->settings.width_seen_z : ctx->settings.width_seen_y;
}

static double expected_width(const Context *ctx, const HitSample *sample, int axis) {
    double terms[2], x[2];
    width_terms(ctx, sample, axis, terms);
    width_line(ctx, axis, x);
    return x[0] * terms[0] + x[1] * terms[1];
}

/* The median line. */
static void fit_width_line(ModelFit *fit, int axis, const char *response, const char *seen) {
    Context *ctx = &fit->context;
    double x[2] = {0, 0};
    for (int turn = 0; turn < MEDIAN_TURNS; turn++) {
        NormalEquations equations = {.size = 2};
        int count = 0;
        EACH_SAMPLE (sample, fit->samples) {
            if (!shows_width(ctx, sample, axis)) continue;
            double terms[2];
            width_terms(ctx, sample, axis, terms);
            const double width = sample->width[axis];
            const double distance = fabs(width - x[0] * terms[0] - x[1] * terms[1]);
            add_equation(&equations, terms, width, 1 / fmax(distance, LEAST_DISTANCE));
            count++;
        }
        if (count < FEWEST_WIDTHS) return;
        solve_from(&equations, 0, x);
    }
    set_fitted(ctx, response, sqrt(x[0]));
    set_fitted(ctx, seen, x[1]);
}

static bool fit_width_lines(ModelFit *fit) {
    fit_width_line(fit, 0, "width_pad", "width_seen_y");
    fit_width_line(fit, 1, "width_time", "width_seen_z");
    return true;
}

static double width_misfit(const Context *ctx, const Context *tried, const HitSample *sample) {
    double misfit = 0;
    for (int axis = 0; axis < 2; axis++)
        if (shows_width(ctx, sample, axis)) misfit += fabs(sample->width[axis] - expected_width(tried, sample, axis));
    return misfit;
}

static bool judge_width_lines(const ModelFit *fit, const Context *tried, double *misfits) {
    return judge_hits(fit, tried, width_misfit, misfits);
}

/* Of a width^2, relative to the line. NaN or infinite if the hit shows none. */
static double scatter_of(const Context *ctx, const HitSample *sample) {
    const int axis = sample->row % 2;
    return shows_width(ctx, sample, axis) ? fabs(sample->width[axis] / expected_width(ctx, sample, axis) - 1) : NAN;
}

static bool fit_width_scatter(ModelFit *fit) {
    size_t count = 0;
    EACH_SAMPLE (sample, fit->samples) {
        const double scatter = scatter_of(&fit->context, sample);
        if (isfinite(scatter)) fit->scratch[count++] = (float)scatter;
    }
    if (count >= FEWEST_WIDTHS) set_fitted(&fit->context, "width_tolerance", quantile(fit->scratch, count, ONE_SIGMA));
    return true;
}

static double scatter_misfit(const Context *ctx, const Context *tried, const HitSample *sample) {
    const double scatter = scatter_of(ctx, sample);
    return isfinite(scatter) ? quantile_misfit(scatter - tried->settings.width_tolerance, ONE_SIGMA) : 0;
}

static bool judge_width_scatter(const ModelFit *fit, const Context *tried, double *misfits) {
    return judge_hits(fit, tried, scatter_misfit, misfits);
}

/* Whether a hit is the middle one of a track that is likely to ionise least. Without a field, of any track. */
static bool shows_mip(const Context *ctx, const HitSample *sample) {
    if (sample->hits_outside != (sample->hits_inside + sample->hits_outside) / 2) return false;
    const double momentum = hypot(1, sample->tgl) / fabsf(sample->qpt);
    return ctx->bend == 0 || (momentum > LEAST_MIP_MOMENTUM && momentum < MOST_MIP_MOMENTUM);
}

/* The median of the ionisation that the filter had there. */
static bool fit_mip_charge(ModelFit *fit) {
    size_t count = 0;
    EACH_SAMPLE (sample, fit->samples)
        if (shows_mip(&fit->context, sample)) fit->scratch[count++] = sample->ionisation;
    if (count >= FEWEST_MIPS) set_fitted(&fit->context, "mip_charge", quantile(fit->scratch, count, 0.5));
    return true;
}

static double mip_misfit(const Context *ctx, const Context *tried, const HitSample *sample) {
    return shows_mip(ctx, sample) ? fabsf(logf(sample->ionisation / tried->settings.mip_charge)) : 0;
}

static bool judge_mip_charge(const ModelFit *fit, const Context *tried, double *misfits) {
    return judge_hits(fit, tried, mip_misfit, misfits);
}

const SettingGroup WIDTH_LINES = {fit_width_lines, judge_width_lines, 1e-3},
                   WIDTH_SCATTER = {fit_width_scatter, judge_width_scatter, 5e-3},
                   MIP_CHARGE = {fit_mip_charge, judge_mip_charge, 5e-4};
