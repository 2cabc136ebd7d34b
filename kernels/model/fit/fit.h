/* Fits the model to samples of hits, on the host. The model is evaluated by the kernels' own functions. */
#ifndef TPC_MODEL_FIT_FIT_H
#define TPC_MODEL_FIT_FIT_H

#include "context/context.h"
#include "model/sample.h"

/* The context has host pointers. Each fit changes its settings, and leaves its model in step with them. */
typedef struct {
    Context context;
    TrackSamples samples;
    float *scratch; /* room for a number per row of every sample */
} ModelFit;

/* What a clean cluster looks like: the settings width_ and mip_charge. */
void fit_widths(ModelFit *fit);
void fit_mip_charge(ModelFit *fit);
/* The settings error_ and tail_. False if memory is short. */
bool fit_errors(ModelFit *fit);
/* One step of the settings correlated_rows_ towards pulls of 1 between the halves of tracks. */
void fit_correlation(ModelFit *fit);
/* The settings dedx_. False if memory is short. */
bool fit_dedx(ModelFit *fit);

TpcPulls measure_pulls(ModelFit *fit);

#endif
