/* What the fits of the model share. */
#ifndef TPC_MODEL_FIT_TOOLS_H
#define TPC_MODEL_FIT_TOOLS_H

#include "model/errors.h"
#include "model/fit/fit.h"

/* The share of a Gaussian that lies within one standard deviation. */
#define ONE_SIGMA 0.6827

#define EACH_SAMPLE(sample, samples)                                                                                   \
    for (const HitSample *sample = (const HitSample *)(samples).at;                                                    \
         sample < (const HitSample *)((samples).at + (samples).count); sample++)                                       \
        if (sample->row != NONE)

/* Samples as the kernels saw them: in each lane, the one that has a hit at samples[index]. */
Crossing crossing_of(const Context *ctx, const HitSample *samples, Int index);
LocalCluster cluster_of(const HitSample *samples, Int index);

/* How badly the settings of `tried` suit a hit that was sampled with those of `ctx`. */
typedef double HitMisfit(const Context *ctx, const Context *tried, const HitSample *sample);
/* The judge of a SettingGroup that adds these up, track by track. */
bool judge_hits(const ModelFit *fit, const Context *tried, HitMisfit *misfit, double *misfits);
/* The misfit of a value that lies so far above its estimate. Its mean is least if the estimate is that quantile. */
double quantile_misfit(double excess, double share);

/* Moves the `rank` lowest values before the next one, and gives that. */
float select_rank(float *values, size_t count, size_t rank);
/* Reorders the values, of which there is at least one. */
double quantile(float *values, size_t count, double share);

/* The normal equations A x = b of a linear least-squares problem. */
enum { MOST_UNKNOWNS = TERM_COUNT + TPC_CHAMBERS };
typedef struct {
    int size;
    double a[MOST_UNKNOWNS][MOST_UNKNOWNS], b[MOST_UNKNOWNS]; /* of `a`, the lower triangle */
} NormalEquations;

void add_equation(NormalEquations *equations, const double *coefficients, double value, double weight);
/* The best x from `least` on, starting at the one given. An unknown that no equation has keeps its value. */
void solve_from(const NormalEquations *equations, double least, double *x);
/* The best x, if the equations determine every unknown. */
void solve_exactly(NormalEquations equations, double *x);

/* Sets a real setting to three digits of the value, within its range. */
void set_fitted(Context *ctx, const char *name, double value);

#endif
