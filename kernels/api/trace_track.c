/* Runs the kernels' propagator on the host, with the same track in every lane. */
#include "api/environment.h"
#include "tpctrack_host.h"
#include "track/state/propagation.h"

static void set_frame(TrackState *state, double alpha) {
    state->cos_alpha = REAL((float)cos(alpha));
    state->sin_alpha = REAL((float)sin(alpha));
}

/* Returns the new frame's angle. */
static double turn_to_heading(const Context *ctx, TrackState *state, double alpha) {
    const Real snp = state->helix.p[P_SNP];
    helix_rotate(&state->helix, cosine_from(snp), snp, REAL(ctx->bend), SETTING(ctx, max_snp));
    alpha += asinf(LANE(snp, 0));
    set_frame(state, alpha);
    return alpha;
}

static TpcTrackState first_lane(const Helix *h, double alpha) {
    TpcTrackState state = {.x = LANE(h->x, 0), .alpha = alpha};
    for (int i = 0; i < PARAMETERS; i++) state.param[i] = LANE(h->p[i], 0);
    for (int i = 0; i < COVARIANCES; i++) state.cov[i] = LANE(h->c[i], 0);
    return state;
}

int tpc_trace_track(const TpcDetector *detector, const TpcSettings *settings, const TpcTrackState *start, double step,
                    int count, TpcTrackState *states) {
    USE_DEFAULT_ENVIRONMENT;
    Geometry geometry;
    const Context ctx = describe_context(detector, settings, &geometry);
    StoredState stored = {.x = (float)start->x};
    for (int i = 0; i < PARAMETERS; i++) stored.param[i] = (float)start->param[i];
    for (int i = 0; i < COVARIANCES; i++) stored.cov[i] = (float)start->cov[i];
    TrackState state;
    load_state(&ctx, &stored, sizeof stored, INT(0), everywhere(true), &state);
    double alpha = start->alpha;
    for (int reached = 0; reached < count; reached++) {
        alpha = turn_to_heading(&ctx, &state, alpha);
        if (!isfinite(LANE(state.helix.p[P_Y], 0))) return reached;
        states[reached] = first_lane(&state.helix, alpha);
        if (any(propagate_to_x(&ctx, &state, state.helix.x + (float)step, state.sector, everywhere(true))))
            return reached + 1;
    }
    return count;
}
