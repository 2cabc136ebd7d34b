/* What a clean cluster looks like: its width against drift, and the charge of a minimum-ionising particle. */
#include "model/fit/tools.h"

/* Widths are taken from crossings that add less than this (cm^2): a longer one may not fit into one cluster. */
static const double MOST_SMEAR = 0.15;
/* A median is found by reweighting, in so many turns. Distances (cm^2) below the least one count as that. */
enum { MEDIAN_TURNS = 20 };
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

/* The median line width^2 = response^2 pitch^2 + seen (diffusion^2 drift + smear). */
static void fit_width_line(ModelFit *fit, int axis, const char *response, const char *seen) {
    Context *ctx = &fit->context;
    double x[2] = {0, 0};
    for (int turn = 0; turn < MEDIAN_TURNS; turn++) {
        NormalEquations equations = {.size = 2};
        int count = 0;
        EACH_SAMPLE (sample, fit->samples) {
            if (!shows_width(ctx, sample, axis)) continue;
            const double pitch = axis ? bin_length(ctx) : ctx->geometry->rows[sample->row].pad_width;
            const Real diffusion = axis ? diffusion_z(ctx, REAL(sample->drift)) : diffusion_y(ctx, REAL(sample->drift));
            const double terms[2] = {pitch * pitch, LANE(diffusion, 0) + smear_of(ctx, sample, axis)};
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

void fit_widths(ModelFit *fit) {
    Context *ctx = &fit->context;
    fit_width_line(fit, 0, "width_pad", "width_seen_y");
    fit_width_line(fit, 1, "width_time", "width_seen_z");
    size_t count = 0;
    EACH_SAMPLE (sample, fit->samples) {
        const int axis = sample->row % 2;
        if (!shows_width(ctx, sample, axis)) continue;
        const Crossing crossing = crossing_of(ctx, sample);
        const float expected = LANE(axis ? crossing.expected_z : crossing.expected_y, 0);
        if (expected > 0) fit->scratch[count++] = fabsf(sample->width[axis] / expected - 1);
    }
    if (count >= FEWEST_WIDTHS) set_fitted(ctx, "width_tolerance", quantile(fit->scratch, count, ONE_SIGMA));
}

/* The median of the ionisation that the filter had at the middle of each such track. Without a field, of all tracks. */
void fit_mip_charge(ModelFit *fit) {
    size_t count = 0;
    EACH_SAMPLE (sample, fit->samples) {
        const double momentum = hypot(1, sample->tgl) / fabsf(sample->qpt);
        const bool minimal = fit->context.bend == 0 || (momentum > LEAST_MIP_MOMENTUM && momentum < MOST_MIP_MOMENTUM);
        if (minimal && sample->hits_outside == (sample->hits_inside + sample->hits_outside) / 2)
            fit->scratch[count++] = sample->ionisation;
    }
    if (count >= FEWEST_MIPS) set_fitted(&fit->context, "mip_charge", quantile(fit->scratch, count, 0.5));
}
