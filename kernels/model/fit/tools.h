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

/* A sample as the kernels saw it, in every lane. */
Crossing crossing_of(const Context *ctx, const HitSample *sample);
LocalCluster cluster_of(const HitSample *sample);

/* Reorders the values, of which there is at least one. */
double quantile(float *values, size_t count, double share);

/* The normal equations A x = b of a linear least-squares problem. */
enum { MOST_UNKNOWNS = TERM_COUNT };
typedef struct {
    int size;
    double a[MOST_UNKNOWNS][MOST_UNKNOWNS], b[MOST_UNKNOWNS]; /* of `a`, the lower triangle */
} NormalEquations;

void add_equation(NormalEquations *equations, const double *coefficients, double value, double weight);
/* The best x from `least` on, starting at the one given. An unknown that no equation has keeps its value. */
void solve_from(const NormalEquations *equations, double least, double *x);

/* Sets a real setting to three digits of the value, within its range. */
void set_fitted(Context *ctx, const char *name, double value);

#endif
