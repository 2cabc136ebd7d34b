/* See tools.h. */
#include "model/fit/tools.h"

#include <stdlib.h>

/* Sweeps of coordinate descent: plenty for so few unknowns, even if some are nearly degenerate. */
enum { SWEEPS = 2000 };
/* No fit is surer than to so many digits, and a value below this is 0 for every setting. */
enum { DIGITS = 3 };
static const double NEGLIGIBLE = 1e-5;

Crossing crossing_of(const Context *ctx, const HitSample *sample) {
    Crossing crossing = {.slope_y = REAL(sample->slope[0]),
                         .slope_z = REAL(sample->slope[1]),
                         .drift = REAL(sample->drift),
                         .row = one_row(ctx, sample->row)};
    expect_cluster(ctx, REAL(sample->ionisation), &crossing);
    return crossing;
}

LocalCluster cluster_of(const HitSample *sample) {
    return (LocalCluster){.charge = REAL(sample->charge),
                          .width_y = REAL(sample->width[0]),
                          .width_z = REAL(sample->width[1]),
                          .occupancy = REAL(sample->occupancy),
                          .split_pad = everywhere(sample->flags & SAMPLE_SPLIT_PAD),
                          .split_time = everywhere(sample->flags & SAMPLE_SPLIT_TIME),
                          .edge = everywhere(sample->flags & SAMPLE_EDGE),
                          .shared = everywhere(sample->flags & SAMPLE_SHARED)};
}

static int rising(const void *first, const void *second) {
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

double quantile(float *values, size_t count, double share) {
    qsort(values, count, sizeof *values, rising);
    return values[(size_t)(share * (double)(count - 1) + 0.5)];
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
