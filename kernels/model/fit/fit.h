/* Fits the model to samples of hits, on the host. The model is evaluated by the kernels' own functions. */
#ifndef TPC_MODEL_FIT_FIT_H
#define TPC_MODEL_FIT_FIT_H

#include "context/context.h"
#include "model/sample.h"

/* The context has host pointers. */
typedef struct {
    Context context;
    TrackSamples samples;
    float *scratch; /* room for a number per row of every sampled track */
} ModelFit;

/* Settings that are fitted together. Both functions return false if memory is short. */
typedef struct {
    /* Changes the settings of the fit's context, and leaves its model in step with them. */
    bool (*fit)(ModelFit *fit);
    /* Adds to each track's misfit how badly the settings of `tried` suit it. */
    bool (*judge)(const ModelFit *fit, const Context *tried, double *misfits);
    /* Of misfit per track, for which a change is worth it. The tracks were found with the old settings, so a fit can
     * always gain a little that the next tracking loses again. */
    double least_gain;
} SettingGroup;

/* What a clean cluster looks like: width_tolerance, the other settings width_, and mip_charge. */
extern const SettingGroup WIDTH_LINES, WIDTH_SCATTER, MIP_CHARGE;
/* The settings error_ and tail_. */
extern const SettingGroup HIT_ERRORS;
/* One step of the settings correlated_rows_ towards pulls of 1 between the halves of tracks. */
extern const SettingGroup ROW_CORRELATION;
/* The settings chamber_gain_, and the settings dedx_ without and with dedx_threshold. */
extern const SettingGroup CHAMBER_GAINS, DEDX_FACTORS, DEDX_CORRECTIONS;

TpcPulls measure_pulls(ModelFit *fit);

#endif
