/* Writes a fit into the arrays that the caller gets. */
#ifndef TPC_TRACK_TRACK_ARRAYS_H
#define TPC_TRACK_TRACK_ARRAYS_H

#include "model/map_errors.h"
#include "track/sets/records.h"

/* What no fit can see, such as a misalignment: it is added to element i of each covariance that is handed out. */
INLINE float systematic_variance(const Context *ctx, int i) {
    const bool of_position = i == triangle(P_Y, P_Y) || i == triangle(P_Z, P_Z);
    return of_position ? SETTING(ctx, error_systematic) * SETTING(ctx, error_systematic) : 0.0f;
}

/* What the distortion map's errors add to element i. */
INLINE float map_variance(const Context *ctx, const StoredState *state, int i) {
    const float sizes[MAP_AXES] = {SETTING(ctx, error_map_x), SETTING(ctx, error_map_y), SETTING(ctx, error_map_z)};
    if (state->x == 0.0f) return 0.0f;
    int row = 0;
    while (triangle(row + 1, 0) <= i) row++;
    const float side = state->sector < SECTORS_PER_SIDE ? 1.0f : -1.0f;
    return map_covariance(ctx, sizes, state->x, state->param, side, row, i - triangle(row, 0));
}

/* For all the members of a team. */
INLINE void export_state(const Context *ctx, const StoredState *state, int64_t track, int32_t member, float *x,
                         float *alpha, float *param, float *cov) {
    if (member == 0) x[track] = state->x, alpha[track] = ctx->geometry->alpha[state->sector];
    for (int i = member; i < PARAMETERS; i += TEAM_SIZE) param[PARAMETERS * track + i] = state->param[i];
    const bool was_fitted = state->x != 0.0f;
    for (int i = member; i < COVARIANCES; i += TEAM_SIZE)
        cov[COVARIANCES * track + i] = state->cov[i] + (was_fitted ? systematic_variance(ctx, i) : 0.0f);
}

/* `inner` is the fit's state that stands for the track's inner end. */
INLINE void export_fit(const Context *ctx, const TrackFit *fit, const StoredState *inner, const TpcTracks *out,
                       int32_t track, int32_t member) {
    export_state(ctx, inner, track, member, out->x, out->alpha, out->param, out->cov);
    export_state(ctx, &fit->outer, track, member, out->outer_x, out->outer_alpha, out->outer_param, out->outer_cov);
    /* Each member adds to the elements that it has just written. */
    if (SETTING(ctx, error_map_x) + SETTING(ctx, error_map_y) + SETTING(ctx, error_map_z) > 0.0f)
        for (int i = member; i < COVARIANCES; i += TEAM_SIZE) {
            out->cov[(int64_t)COVARIANCES * track + i] += map_variance(ctx, inner, i);
            out->outer_cov[(int64_t)COVARIANCES * track + i] += map_variance(ctx, &fit->outer, i);
        }
    if (member == 0) out->chi2[track] = fit->chi2, out->ndf[track] = fit->ndf;
}

#endif
