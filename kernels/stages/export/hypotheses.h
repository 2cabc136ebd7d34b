/* What the fit of a track assumed about its collision's time, and how far that may be off. */
#ifndef TPC_EXPORT_HYPOTHESES_H
#define TPC_EXPORT_HYPOTHESES_H

#include "math/kalman.h"
#include "math/scalar.h"
#include "stages/export/kernels.h"
#include "track/state/state.h"

INLINE bool crosses_electrode(const TrackFit *from, const TrackFit *to) {
    return (from->inner.sector < SECTORS_PER_SIDE) != (to->outer.sector < SECTORS_PER_SIDE);
}

/* The collision time, in ticks after `time0`, that puts an end of a leg at the electrode. */
INLINE float ticks_to_electrode(const Context *ctx, const Track *leg, const StoredState *end, int32_t time0) {
    const float depth = end->sector < SECTORS_PER_SIDE ? end->param[P_Z] : -end->param[P_Z];
    return (float)(leg->time0 - time0) - depth * ctx->ticks_per_cm;
}

/* What all the ends of a track's legs say together. */
typedef struct {
    bool crosses;           /* the electrode */
    float earliest, latest; /* ticks after its time0, for which they all lie in the drift volume */
} Extent;

INLINE Extent extent_of(const Context *ctx, const LegSet *set, int32_t first) {
    const int32_t time0 = set->legs.at[first].time0;
    Extent extent = {false, -FARTHEST_TICK, FARTHEST_TICK};
    for (int32_t at = first; at != NONE; at = set->flights.paths.next[at]) {
        const TrackFit *fit = &set->fits[at];
        const float inner = ticks_to_electrode(ctx, &set->legs.at[at], &fit->inner, time0);
        const float outer = ticks_to_electrode(ctx, &set->legs.at[at], &fit->outer, time0);
        extent.crosses |= crosses_electrode(fit, fit);
        extent.crosses |= crosses_electrode(&set->fits[first], fit);
        extent.earliest = scalar_max(extent.earliest, scalar_max(inner, outer));
        extent.latest = scalar_min(extent.latest, scalar_min(inner, outer) + ctx->drift_length * ctx->ticks_per_cm);
    }
    return extent;
}

INLINE void export_hypotheses(const LegSet *set, int32_t first, const Extent *extent, const TpcTracks *out,
                              int64_t track) {
    const Track *leg = &set->legs.at[first];
    const TrackFit *fit = &set->fits[first];
    const bool timed = (leg->flags & TRACK_TIMED) != 0;
    out->time0_range[2 * track] =
        ((float)leg->time0 + (timed ? 0.0f : scalar_min(extent->earliest, 0.0f))) / TICKS_PER_BIN;
    out->time0_range[2 * track + 1] =
        ((float)leg->time0 + (timed ? 0.0f : scalar_max(extent->latest, 0.0f))) / TICKS_PER_BIN;
    out->time0_error[track] = set->times.error[first];
    out->collision[track] = set->times.collision[first];
    out->side[track] = (int8_t)(crosses_electrode(fit, fit) ? 0 : fit->inner.sector < SECTORS_PER_SIDE ? 1 : -1);
    out->mass[track] = fit->mass;
}

#endif
