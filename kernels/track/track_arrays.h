/* Writes a fit into the arrays that the caller gets. */
#ifndef TPC_TRACK_TRACK_ARRAYS_H
#define TPC_TRACK_TRACK_ARRAYS_H

#include "math/kalman.h"
#include "track/records.h"

INLINE void export_state(const Context *ctx, const StoredState *state, int64_t track, float *x, float *alpha,
                         float *param, float *cov) {
    x[track] = state->x;
    alpha[track] = ctx->geometry->alpha[state->sector];
    UNROLL for (int i = 0; i < PARAMETERS; i++) param[PARAMETERS * track + i] = state->param[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) cov[COVARIANCES * track + i] = state->cov[i];
    if (state->x == 0.0f) return; /* it was not fitted */
    const float systematic = SETTING(ctx, error_systematic) * SETTING(ctx, error_systematic);
    cov[COVARIANCES * track + triangle(P_Y, P_Y)] += systematic;
    cov[COVARIANCES * track + triangle(P_Z, P_Z)] += systematic;
}

/* `inner` is the fit's state that stands for the track's inner end. */
INLINE void export_fit(const Context *ctx, const TrackFit *fit, const StoredState *inner, const TpcTracks *out,
                       int32_t track) {
    export_state(ctx, inner, track, out->x, out->alpha, out->param, out->cov);
    export_state(ctx, &fit->outer, track, out->outer_x, out->outer_alpha, out->outer_param, out->outer_cov);
    out->chi2[track] = fit->chi2;
    out->ndf[track] = fit->ndf;
}

#endif
