/* See tools.h. */
#include "model/fit/tools.h"

/* Sweeps of coordinate descent: plenty for so few unknowns, even if some are nearly degenerate. */
enum { SWEEPS = 2000 };
/* No fit is surer than to so many digits, and a value below this is 0 for every setting. */
enum { DIGITS = 3 };
static const double NEGLIGIBLE = 1e-5;

#define READ(member) GATHER(samples, index, member, everywhere(true))
#define READ_INT(member) GATHER_INT(samples, index, member, everywhere(true))

Crossing crossing_of(const Context *ctx, const HitSample *samples, Int index) {
    Crossing crossing = {.slope_y = READ(slope[0]),
                         .slope_z = READ(slope[1]),
                         .drift = READ(drift),
                         .row = own_rows(ctx, READ_INT(row))};
    expect_cluster(ctx, READ(ionisation), &crossing);
    return crossing;
}

LocalCluster cluster_of(const HitSample *samples, Int index) {
    const Int flags = READ_INT(flags);
    return (LocalCluster){.charge = READ(charge),
                          .width_y = READ(width[0]),
                          .width_z = READ(width[1]),
                          .occupancy = READ(occupancy),
                          .split_pad = (flags & SAMPLE_SPLIT_PAD) != 0,
                          .split_time = (flags & SAMPLE_SPLIT_TIME) != 0,
                          .edge = (flags & SAMPLE_EDGE) != 0,
                          .shared = (flags & SAMPLE_SHARED) != 0};
}

bool judge_hits(const ModelFit *fit, const Context *tried, HitMisfit *misfit, double *misfits) {
    EACH_SAMPLE (sample, fit->samples)
        misfits[(sample - fit->samples.at->at) / TPC_ROWS] += misfit(&fit->context, tried, sample);
    return true;
}

double quantile_misfit(double excess, double share) { return excess * (share - (excess < 0)); }

/* Quickselect. Each round splits the range into the values below, at and above a pivot. */
float select_rank(float *values, size_t count, size_t rank) {
    for (size_t begin = 0, end = count;;) {
        const float pivot = values[rank];
        size_t bounds[3] = {begin};
        for (int round = 1; round < 3; round++) {
            size_t next = bounds[round - 1];
            for (size_t i = next; i < end; i++) {
                const float value = values[i];
                values[i] = values[next];
                values[next] = value;
                next += round == 1 ? value < pivot : !(value > pivot);
            }
            bounds[round] = next;
            if (rank < next) break;
        }
        if (rank < bounds[1])
            end = bounds[1];
        else if (rank >= bounds[2])
            begin = bounds[2];
        else
            return pivot;
    }
}

double quantile(float *values, size_t count, double share) {
    return select_rank(values, count, (size_t)(share * (double)(count - 1) + 0.5));
}

void add_equation(NormalEquations *equations, const double *coefficients, double value, double weight) {
    for (int i = 0; i < equations->size; i++) {
        if (coefficients[i] == 0) continue;
        const double weighed = weight * coefficients[i];
        equations->b[i] += weighed * value;
        for (int j = 0; j <= i; j++) equations->a[i][j] += weighed * coefficients[j];
    }
}

void solve_from(const NormalEquations *equations, double least, double *x) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < equations->size; i++) {
            if (!(equations->a[i][i] > 0)) continue;
            double rest = equations->b[i];
            for (int j = 0; j < equations->size; j++)
                if (j != i) rest -= (j < i ? equations->a[i][j] : equations->a[j][i]) * x[j];
            x[i] = fmax(rest / equations->a[i][i], least);
        }
}

/* By Cholesky's A = L L^T. L takes the place of A. */
void solve_exactly(NormalEquations equations, double *x) {
    for (int i = 0; i < equations.size; i++) {
        double *row = equations.a[i];
        x[i] = equations.b[i];
        for (int j = 0; j <= i; j++) {
            for (int k = 0; k < j; k++) row[j] -= row[k] * equations.a[j][k];
            row[j] = j < i ? row[j] / equations.a[j][j] : sqrt(row[j]);
            x[i] = j < i ? x[i] - row[j] * x[j] : x[i] / row[j];
        }
    }
    for (int i = equations.size - 1; i >= 0; i--) {
        x[i] /= equations.a[i][i];
        for (int j = 0; j < i; j++) x[j] -= equations.a[i][j] * x[i];
    }
}

void set_fitted(Context *ctx, const char *name, double value) {
    if (!isfinite(value)) return;
    const int index = tpc_setting_find(name);
    const TpcSettingInfo *info = tpc_setting_info(index);
    const double scale = fabs(value) < NEGLIGIBLE ? 1 : pow(10, DIGITS - 1 - floor(log10(fabs(value))));
    settings_store(&ctx->settings, index, fmin(fmax(round(value * scale) / scale, info->min), info->max));
    const Measured measured = ctx->model.measured;
    ctx->model = cluster_model_of(&ctx->settings);
    ctx->model.measured = measured;
}
