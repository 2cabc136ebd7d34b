/* The helix through a track's three anchors shows how its parameters follow the time: by half the difference between
 * the helices for one error earlier and one later. That change d is fully correlated, so the covariance gains d d^T. */
#ifndef TPC_TIME_ERRORS_SPREAD_TIME_ERRORS_H
#define TPC_TIME_ERRORS_SPREAD_TIME_ERRORS_H

#include "track/state/start.h"
#include "track/time_errors/kernels.h"

/* A smaller error (bins) moves no cluster by a noticeable part of its own error. */
#define LEAST_TIME_ERROR 2.0f

/* The parameters at one end, for a time that is so many ticks later, with z as if it were not. `frame` has the end's
 * sector. */
INLINE Helix end_for_time(const Context *ctx, const HitIndex *hits, TrackState frame, const Anchor anchors[3],
                          AnchorEnd end, Int ticks, Mask live) {
    AnchorPoint points[3];
    frame.time0 += ticks;
    UNROLL for (int k = 0; k < 3; k++) {
        points[k] = place_anchor(ctx, hits, &frame, &anchors[k], true, live);
        points[k].z -= side_of(anchors[k].sector) * ctx->drift_per_tick * to_real(ticks);
    }
    Helix h;
    helix_through(ctx, points, end, &h);
    return h;
}

/* `first` is a state of the first fit. All elements are read before any is written, so that a GPU waits only once. */
INLINE void add_outer_product(StoredState *first, Int index, const Real change[PARAMETERS], Mask live) {
    EACH_LANE_OF (lane, live) {
        StoredState *stored = (StoredState *)((char *)first + sizeof(TrackFit) * (size_t)LANE(index, lane));
        StoredState state = *stored;
        UNROLL for (int i = 0; i < PARAMETERS; i++) UNROLL for (int j = 0; j <= i; j++) state.cov[triangle(i, j)] =
            fmaf(LANE(change[i], lane), LANE(change[j], lane), state.cov[triangle(i, j)]) + 0.0f;
        *stored = state;
    }
}

KERNEL spread_time_errors(const Context *ctx, const SpreadTimeErrors *args, Int index, Mask live) {
    const Tracks tracks = load_tracks(&args->source.tracks, index, live);
    live &= tracks.hits > 0;
    const Real error = load_reals(args->errors, index, live);
    live &= error > LEAST_TIME_ERROR;
    if (!any(live)) return;
    Anchor anchors[3];
    live = find_anchors(&args->source.tracks, &tracks, live, anchors);
    const Int ticks = to_int(vmin(error, ctx->drift_length * ctx->ticks_per_cm / TICKS_PER_BIN) * (float)TICKS_PER_BIN);
    TrackState frame;
    frame.time0 = tracks.time0;
    frame.shift = no_shifts();
    NO_UNROLL for (int end = AT_FIRST; end <= AT_LAST; end++) {
        enter_sector(ctx, &frame, end == AT_FIRST ? anchors[0].sector : anchors[2].sector);
        const Helix early = end_for_time(ctx, &args->source.hits, frame, anchors, (AnchorEnd)end, -ticks, live);
        const Helix late = end_for_time(ctx, &args->source.hits, frame, anchors, (AnchorEnd)end, ticks, live);
        Real change[PARAMETERS];
        UNROLL for (int i = 0; i < PARAMETERS; i++) change[i] = 0.5f * (late.p[i] - early.p[i]);
        /* The two lie on different planes. */
        const Real snp = 0.5f * (late.p[P_SNP] + early.p[P_SNP]), dx = 0.5f * (late.x - early.x),
                   arc = dx / cosine_from(snp);
        change[P_Y] -= snp * arc;
        change[P_Z] -= late.p[P_TGL] * arc;
        change[P_SNP] -= ctx->bend * late.p[P_QPT] * dx;
        /* A state that is left of the quick fit has had its error. */
        const Mask is_new = (tracks.flags & (end == AT_FIRST ? TRACK_QUICK_INNER : TRACK_QUICK_OUTER)) == 0;
        const Mask sound =
            live & is_new & is_finite(change[P_Y] + change[P_Z] + change[P_SNP] + change[P_TGL] + change[P_QPT]);
        add_outer_product(end == AT_FIRST ? &args->fits->inner : &args->fits->outer, index, change, sound);
        if (end == AT_FIRST) add_outer_product(&args->fits->reference, index, change, sound);
    }
}

#endif
