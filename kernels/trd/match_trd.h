/* The TRD stage, on finished tracks. A track's z is uncertain by as much as its collision time is, so it is tried
 * against every trigger that would leave its outer end inside the drift volume. The best trigger gives it its time. */
#ifndef TPC_MATCH_TRD_H
#define TPC_MATCH_TRD_H

#include "trd/follow.h"

#define TRD_TICKS_PER_US (TICKS_PER_BIN / 0.19960628f)
#define TRD_ENTRANCE_X (TRD_FIRST_X - TRD_LAYER_PITCH)
#define TRD_MAX_TGL 3.0f
#define TRD_Z_TOLERANCE 3.0f /* cm; for a track's end beyond the drift volume, and for a time from the electrode */
/* A track from the beam line tells its time to within the spread of the vertex, in cm. One from elsewhere does not,
 * so the cost of another time has a ceiling. */
#define TRD_VERTEX_SPREAD 8.0f
#define TRD_MOST_TIME_COST 12.0f

typedef struct {
    TrdTrack track;
    Int time0;                   /* in ticks */
    Real inner_side, outer_side; /* +1 or -1 */
    Mask usable;
} TrdStart;

INLINE Int trd_trigger_tick(const Work *w, Int trigger, Mask mask) {
    const Real ticks = load_reals(w->trd.data.trigger_time, trigger, mask) * TRD_TICKS_PER_US;
    return to_int(within(mad(sign_of(ticks), 0.5f, ticks), 1e8f));
}

KERNEL key_trd_triggers(const Work *w, Int trigger, Mask live) {
    const Int key = trd_trigger_tick(w, trigger, live) + TRD_KEY_OF_TICK_0;
    EACH_LANE (lane) {
        if (!LANE(live, lane)) continue;
        const int32_t i = LANE(trigger, lane);
        w->trd.trigger_key[i] = (uint64_t)(w->trd.data.trigger_used[i] ? LANE(key, lane) : TRD_KEY_UNUSED);
        w->trd.trigger_order[i] = i;
    }
}

/* Lanes that are not usable get a harmless helix. A track with a single leg is work.order's of the set. */
ROUTINE TrdStart trd_start(const Work *w, Int index, Mask live) {
    const Int leg = load_ints(w->order, index, live);
    const Mask single = w->next ? load_ints(w->next, leg, live) == NONE : live;
    const Mask stiff = (magnitude(GATHER(w->fits, leg, outer.param[P_QPT], live)) * SETTING(w, trd_min_pt) < 1.0f) |
                       everywhere(w->bend == 0.0f);
    const Mask usable = live & single & stiff &
                        (magnitude(GATHER(w->fits, leg, outer.param[P_SNP], live)) < TRD_MAX_SNP) &
                        (magnitude(GATHER(w->fits, leg, outer.param[P_TGL], live)) < TRD_MAX_TGL);
    const Int sector = GATHER_INT(w->fits, leg, outer.sector, usable);
    TrdStart start;
    Helix *h = &start.track.helix;
    h->x = GATHER(w->fits, leg, outer.x, usable);
    UNROLL for (int k = 0; k < PARAMETERS; k++) h->p[k] = GATHER(w->fits, leg, outer.param[k], usable);
    UNROLL for (int k = 0; k < COVARIANCES; k++) h->c[k] = GATHER(w->fits, leg, outer.cov[k], usable);
    start.track.sector = sector % TRD_SECTORS;
    start.time0 = to_int(within(load_reals(w->out.time0, index, usable) * (float)TICKS_PER_BIN, 1e8f));
    start.inner_side = side_of(GATHER_INT(w->fits, leg, inner.sector, usable));
    start.outer_side = side_of(sector);
    start.usable = usable;
    return start;
}

/* How much nearer to the pads a track is, if it comes from the trigger's collision. */
INLINE Real trd_drift_change(const Work *w, const TrdStart *start, Int trigger, Mask mask) {
    if (!w->continuous) return REAL(0.0f);
    return pick(mask, to_real(trd_trigger_tick(w, trigger, mask) - start->time0) * w->drift_per_tick, 0.0f);
}

/* How many used triggers come before a tick. */
INLINE Int trd_triggers_before(const Work *w, Int tick) {
    Int before = INT(0);
    EACH_LANE (lane) {
        const int64_t key = (int64_t)LANE(tick, lane) + TRD_KEY_OF_TICK_0;
        int32_t low = 0, high = (int32_t)w->trd.data.trigger_count;
        while (low < high) {
            const int32_t middle = low + (high - low) / 2;
            if ((int64_t)w->trd.trigger_key[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        LANE(before, lane) = low;
    }
    return before;
}

/* The first compatible trigger in order of time, and their number. In triggered data all are. */
INLINE Int trd_compatible_triggers(const Work *w, const TrdStart *start, Int *first) {
    const Real depth = start->outer_side * start->track.helix.p[P_Z];
    const Mask timed = start->inner_side != start->outer_side;
    Real earliest = (pick(timed, 0.0f, -depth) - TRD_Z_TOLERANCE) / w->drift_per_tick;
    Real latest = (pick(timed, 0.0f, w->drift_length - depth) + TRD_Z_TOLERANCE) / w->drift_per_tick;
    if (!w->continuous) earliest = REAL(-3e8f), latest = REAL(3e8f);
    *first = trd_triggers_before(w, start->time0 + to_int(within(earliest, 3e8f)));
    return trd_triggers_before(w, start->time0 + to_int(within(latest, 3e8f)) + 1) - *first;
}

/* The cost of the tracklets that a trigger offers; 0 if they are too few. */
ROUTINE Real trd_try_trigger(const Work *w, TrdTrack track, Int trigger, Mask active) {
    Real cost = REAL(0.0f);
    Int attached = INT(0);
    for (int32_t layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        active &= attached + (TPC_TRD_LAYERS - layer) >= SETTING(w, trd_min_tracklets);
        if (!any(active)) break;
        active = trd_step(w, &track, REAL(trd_layer_x(layer)), active);
        const TrdLayerResult result = trd_attach(w, &track, trigger, layer, active);
        cost += result.cost;
        attached += one_if(result.attached);
    }
    return pick(attached >= SETTING(w, trd_min_tracklets), cost, 0.0f);
}

KERNEL choose_trd_triggers(const Work *w, Int index, Mask live) {
    TrdStart start = trd_start(w, index, live);
    Int first, chosen = INT(NONE);
    const Int count = trd_compatible_triggers(w, &start, &first);
    const Mask arrived = trd_walk(w, &start.track, TRD_ENTRANCE_X, start.usable & (count > 0));
    const int32_t most = largest(pick_int(arrived, count, 0));
    Real least_cost = REAL(0.0f);
    for (int32_t k = 0; k < most; k++) {
        const Mask trying = arrived & (k < count);
        const Int trigger = load_ints(w->trd.trigger_order, first + k, trying);
        const Real change = trd_drift_change(w, &start, trigger, trying);
        TrdTrack moved = start.track;
        moved.helix.p[P_Z] = mad(start.outer_side, change, moved.helix.p[P_Z]);
        const Real cost =
            trd_try_trigger(w, moved, trigger, trying) + lesser(square(change / TRD_VERTEX_SPREAD), TRD_MOST_TIME_COST);
        const Mask better = trying & (cost < least_cost);
        least_cost = pick(better, cost, least_cost);
        chosen = pick_int(better, trigger, chosen);
    }
    store_ints((int32_t *)w->out.trd_trigger, index, chosen, live);
}

/* Adding zero makes -0 into +0. Which of the two a lane holds may depend on the steps that it sat out. */
INLINE void trd_store(float *array, int32_t width, int32_t column, Int index, Real value, Mask mask) {
    scatter_words(array + column, sizeof(float) * (size_t)width, index, as_int(value + 0.0f), mask);
}

INLINE void trd_store_outer(const Work *w, Int index, const TrdTrack *track, Mask mask) {
    const Helix *h = &track->helix;
    trd_store(w->out.outer_x, 1, 0, index, h->x, mask);
    trd_store(w->out.outer_alpha, 1, 0, index, load_reals(w->geometry->alpha, track->sector, mask), mask);
    UNROLL for (int k = 0; k < PARAMETERS; k++) trd_store(w->out.outer_param, PARAMETERS, k, index, h->p[k], mask);
    UNROLL for (int k = 0; k < COVARIANCES; k++) trd_store(w->out.outer_cov, COVARIANCES, k, index, h->c[k], mask);
}

INLINE void trd_keep(TrdTrack *kept, const TrdTrack *track, Mask mask) {
    kept->sector = pick_int(mask, track->sector, kept->sector);
    kept->helix.x = pick(mask, track->helix.x, kept->helix.x);
    UNROLL for (int k = 0; k < PARAMETERS; k++) kept->helix.p[k] = pick(mask, track->helix.p[k], kept->helix.p[k]);
    UNROLL for (int k = 0; k < COVARIANCES; k++) kept->helix.c[k] = pick(mask, track->helix.c[k], kept->helix.c[k]);
}

INLINE void trd_take_time(const Work *w, Int index, const TrdStart *start, Int trigger, Mask mask) {
    if (!w->continuous) return;
    const Real z = as_real(gather_words(w->out.param + P_Z, sizeof(float[PARAMETERS]), index, mask));
    trd_store(w->out.param, PARAMETERS, P_Z, index,
              mad(start->inner_side, trd_drift_change(w, start, trigger, mask), z), mask);
    trd_store(w->out.time0, 1, 0, index, to_real(trd_trigger_tick(w, trigger, mask)) / (float)TICKS_PER_BIN, mask);
}

/* Follows each track once more, now through the field and material at its true z, and keeps the outcome. */
KERNEL fit_trd_tracklets(const Work *w, Int index, Mask live) {
    const Int trigger = load_ints((const int32_t *)w->out.trd_trigger, index, live);
    const TrdStart start = trd_start(w, index, live & (trigger != NONE));
    TrdTrack track = start.track, last = start.track;
    track.helix.p[P_Z] = mad(start.outer_side, trd_drift_change(w, &start, trigger, start.usable), track.helix.p[P_Z]);
    Mask active = trd_walk(w, &track, TRD_ENTRANCE_X, start.usable);
    Int tracklets[TPC_TRD_LAYERS], attached = INT(0);
    Real chi2 = REAL(0.0f);
    for (int32_t layer = 0; layer < TPC_TRD_LAYERS; layer++) {
        tracklets[layer] = INT(NONE);
        if (!any(active)) continue;
        active = trd_step(w, &track, REAL(trd_layer_x(layer)), active);
        const TrdLayerResult result = trd_attach(w, &track, trigger, layer, active);
        trd_keep(&last, &track, result.attached);
        tracklets[layer] = result.tracklet;
        attached += one_if(result.attached);
        chi2 += result.chi2;
    }
    const Mask matched = (attached >= SETTING(w, trd_min_tracklets)) & helix_is_sound(&last.helix);
    trd_take_time(w, index, &start, trigger, matched);
    trd_store_outer(w, index, &last, matched);
    trd_store(w->out.trd_chi2, 1, 0, index, pick(matched, chi2, 0.0f), live);
    store_ints((int32_t *)w->out.trd_trigger, index, pick_int(matched, trigger, NONE), live);
    for (int32_t layer = 0; layer < TPC_TRD_LAYERS; layer++)
        scatter_words(w->out.trd_tracklet + layer, sizeof(uint32_t[TPC_TRD_LAYERS]), index,
                      pick_int(matched, tracklets[layer], NONE), live);
}

#endif
