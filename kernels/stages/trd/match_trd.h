/* The TRD stage, on finished tracks. A track's z is uncertain by as much as its collision time is, so it is tried
 * against every trigger that would leave its outer end inside the drift volume. The best trigger gives it its time. */
#ifndef TPC_MATCH_TRD_H
#define TPC_MATCH_TRD_H

#include "stages/trd/follow.h"

#define TRD_TICKS_PER_US (TICKS_PER_BIN / 0.19960628f)
#define TRD_MAX_TGL 3.0f     /* a steeper track misses the TRD wherever it starts */
#define TRD_ANY_TICK 3e8f    /* beyond every trigger */
#define TRD_Z_TOLERANCE 3.0f /* cm; for a track's end beyond the drift volume, and for a time from the electrode */
/* A track from the beam line tells its time to within the spread of the vertex, in cm. One from elsewhere does not,
 * so the cost of another time has a ceiling. */
#define TRD_VERTEX_SPREAD 8.0f
#define TRD_MOST_TIME_COST 12.0f

typedef struct {
    TrackState track;
    Int time0;                   /* in ticks */
    Real inner_side, outer_side; /* +1 or -1 */
    Mask usable;
} TrdStart;

INLINE Int trd_trigger_tick(const TpcTrdData *data, Int trigger, Mask mask) {
    const Real ticks = load_reals(data->trigger_time, trigger, mask) * TRD_TICKS_PER_US;
    return to_int(clamp_abs(mad(sign_of(ticks), 0.5f, ticks), FARTHEST_TICK));
}

KERNEL key_trd_triggers(const Context *ctx, const KeyTrdTriggers *args, Int trigger, Mask live) {
    (void)ctx;
    const Int key = trd_trigger_tick(&args->data, trigger, live) + TRD_KEY_OF_TICK_0;
    EACH_LANE (lane) {
        if (!LANE(live, lane)) continue;
        const int32_t i = LANE(trigger, lane);
        args->out.keys[i] = (uint64_t)(args->data.trigger_used[i] ? LANE(key, lane) : TRD_KEY_UNUSED);
        args->out.order[i] = i;
    }
}

/* Lanes that are not usable get a harmless helix. Only tracks with a single leg are. */
ROUTINE TrdStart trd_start(const Context *ctx, const MatchTrd *args, Int leg, Mask live) {
    const Mask single = (GATHER_INT(args->legs, leg, hits, live) > 0) &
                        (load_ints(args->paths.next, leg, live) == NONE) &
                        (load_ints(args->paths.previous, leg, live) == NONE);
    const Mask stiff = (vabs(GATHER(args->fits, leg, outer.param[P_QPT], live)) * SETTING(ctx, trd_min_pt) < 1.0f) |
                       everywhere(ctx->bend == 0.0f);
    const Mask usable = live & single & stiff &
                        (vabs(GATHER(args->fits, leg, outer.param[P_SNP], live)) < TRD_MAX_SNP) &
                        (vabs(GATHER(args->fits, leg, outer.param[P_TGL], live)) < TRD_MAX_TGL);
    TrdStart start;
    load_state(ctx, &args->fits->outer, sizeof *args->fits, leg, usable, &start.track);
    start.time0 = GATHER_INT(args->legs, leg, time0, usable);
    start.inner_side = side_of(GATHER_INT(args->fits, leg, inner.sector, usable));
    start.outer_side = side_of(start.track.sector);
    start.usable = usable;
    return start;
}

/* How much nearer to the pads a track is, if it comes from the trigger's collision. */
INLINE Real trd_drift_change(const Context *ctx, const MatchTrd *args, const TrdStart *start, Int trigger, Mask mask) {
    if (!ctx->continuous) return REAL(0.0f);
    return pick(mask, to_real(trd_trigger_tick(&args->trd.data, trigger, mask) - start->time0) * ctx->drift_per_tick,
                0.0f);
}

/* How many used triggers come before a tick. */
INLINE Int trd_triggers_before(const MatchTrd *args, Int tick) {
    Int before = INT(0);
    EACH_LANE (lane) {
        const int64_t key = (int64_t)LANE(tick, lane) + TRD_KEY_OF_TICK_0;
        int32_t low = 0, high = (int32_t)args->trd.data.trigger_count;
        while (low < high) {
            const int32_t middle = low + (high - low) / 2;
            if ((int64_t)args->trigger_key[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        LANE(before, lane) = low;
    }
    return before;
}

/* The first compatible trigger in order of time, and their number. In triggered data all are. */
INLINE Int trd_compatible_triggers(const Context *ctx, const MatchTrd *args, const TrdStart *start, Int *first) {
    const Real depth = start->outer_side * start->track.helix.p[P_Z];
    const Mask timed = start->inner_side != start->outer_side;
    Real earliest = (pick(timed, 0.0f, -depth) - TRD_Z_TOLERANCE) / ctx->drift_per_tick;
    Real latest = (pick(timed, 0.0f, ctx->drift_length - depth) + TRD_Z_TOLERANCE) / ctx->drift_per_tick;
    if (!ctx->continuous) earliest = REAL(-TRD_ANY_TICK), latest = REAL(TRD_ANY_TICK);
    *first = trd_triggers_before(args, start->time0 + to_int(clamp_abs(earliest, TRD_ANY_TICK)));
    return trd_triggers_before(args, start->time0 + to_int(clamp_abs(latest, TRD_ANY_TICK)) + 1) - *first;
}

/* The cost of the tracklets that a trigger offers; 0 if they are too few. */
ROUTINE Real trd_try_trigger(const Context *ctx, const MatchTrd *args, TrackState track, Int trigger, Mask active) {
    Real cost = REAL(0.0f);
    Int attached = INT(0);
    for (int32_t layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        active &= attached + (TPC_TRD_LAYERS - layer) >= SETTING(ctx, trd_min_tracklets);
        if (!any(active)) break;
        active = trd_step(ctx, &args->trd, &track, trd_layer_x(layer), active);
        const TrdLayerResult result = trd_attach(ctx, &args->trd, &track, trigger, layer, active);
        cost += result.cost;
        attached += one_if(result.attached);
    }
    return pick(attached >= SETTING(ctx, trd_min_tracklets), cost, 0.0f);
}

KERNEL choose_trd_triggers(const Context *ctx, const MatchTrd *args, Int index, Mask live) {
    TrdStart start = trd_start(ctx, args, index, live);
    Int first, chosen = INT(NONE);
    const Int count = trd_compatible_triggers(ctx, args, &start, &first);
    const Mask arrived = trd_approach(ctx, &args->trd, &start.track, start.usable & (count > 0));
    const int32_t most = largest(pick_int(arrived, count, 0));
    Real least_cost = REAL(0.0f);
    for (int32_t k = 0; k < most; k++) {
        const Mask trying = arrived & (k < count);
        const Int trigger = load_ints(args->trigger_order, first + k, trying);
        const Real change = trd_drift_change(ctx, args, &start, trigger, trying);
        TrackState moved = start.track;
        moved.helix.p[P_Z] = mad(start.outer_side, change, moved.helix.p[P_Z]);
        const Real cost = trd_try_trigger(ctx, args, moved, trigger, trying) +
                          vmin(square(change / TRD_VERTEX_SPREAD), TRD_MOST_TIME_COST);
        const Mask better = trying & (cost < least_cost);
        least_cost = pick(better, cost, least_cost);
        chosen = pick_int(better, trigger, chosen);
    }
    SCATTER_INT(args->matches, index, trigger, chosen, live);
}

/* Follows each track once more, now through the field and material at its true z, and keeps the outcome. */
KERNEL fit_trd_tracklets(const Context *ctx, const MatchTrd *args, Int index, Mask live) {
    const Int trigger = GATHER_INT(args->matches, index, trigger, live);
    const TrdStart start = trd_start(ctx, args, index, live & (trigger != NONE));
    TrackState track = start.track, last = start.track;
    track.helix.p[P_Z] =
        mad(start.outer_side, trd_drift_change(ctx, args, &start, trigger, start.usable), track.helix.p[P_Z]);
    Mask active = trd_approach(ctx, &args->trd, &track, start.usable);
    Int tracklets[TPC_TRD_LAYERS], attached = INT(0);
    Real chi2 = REAL(0.0f);
    for (int32_t layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        tracklets[layer] = INT(NONE);
        if (!any(active)) continue;
        active = trd_step(ctx, &args->trd, &track, trd_layer_x(layer), active);
        const TrdLayerResult result = trd_attach(ctx, &args->trd, &track, trigger, layer, active);
        restore_helix(ctx, &last, &track.helix, track.sector, result.attached);
        tracklets[layer] = result.tracklet;
        attached += one_if(result.attached);
        chi2 += result.chi2;
    }
    const Mask matched = (attached >= SETTING(ctx, trd_min_tracklets)) & helix_is_sound(&last.helix);
    store_state(&args->matches->outer, sizeof *args->matches, index, &last, matched);
    SCATTER_INT(args->matches, index, time0, trd_trigger_tick(&args->trd.data, trigger, matched), matched);
    SCATTER(args->matches, index, chi2, chi2 + 0.0f, matched);
    SCATTER_INT(args->matches, index, trigger, pick_int(matched, trigger, NONE), live);
    UNROLL for (int layer = 0; layer < TPC_TRD_LAYERS; layer++)
        SCATTER_INT(args->matches, index, tracklets[layer], tracklets[layer], matched);
}

#endif
