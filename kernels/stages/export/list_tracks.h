/* Orders the tracks, and writes the arrays that have an entry for each. */
#ifndef TPC_EXPORT_LIST_TRACKS_H
#define TPC_EXPORT_LIST_TRACKS_H

#include "stages/export/hypotheses.h"
#include "stages/export/list_hits.h"
#include "track/sets/time_key.h"
#include "track/sets/track_arrays.h"

/* Tracks are handed over in order of their collision time. Later legs and removed tracks sort behind them all. */
KERNEL key_by_time(const Context *ctx, const KeyByTime *args, int32_t index) {
    (void)ctx;
    const Track *track = &args->set.legs.at[index];
    const bool listed = track->hits > 0 && args->set.flights.paths.previous[index] == NONE;
    args->out.keys[index] = listed ? time_key(0, track->time0) : time_key(1, 0);
    args->out.order[index] = index;
    if (listed) atomic_add_wide(args->tracks, 1);
}

KERNEL number_tracks(const Context *ctx, const NumberTracks *args, int32_t index) {
    (void)ctx;
    args->order[index] = index;
}

KERNEL count_track_hits(const Context *ctx, const CountTrackHits *args, int32_t track) {
    (void)ctx;
    int32_t count = 0;
    for (int32_t leg = args->first_leg[track]; leg != NONE; leg = args->paths.next[leg]) count += args->leg_hits[leg];
    args->track_hits[track] = count;
}

/* Turns the numbers of hits of a track's legs into their places, in flight order. */
KERNEL place_legs(const Context *ctx, const PlaceLegs *args, int32_t track) {
    (void)ctx;
    const int32_t *next = args->flights.paths.next, first = args->first_leg[track];
    const bool looper = next[first] != NONE;
    for (int32_t leg = first, at = args->track_offset[track], following; leg != NONE; leg = following) {
        /* All loads come before the stores, so that a GPU waits only once for each leg. */
        const int32_t count = args->leg_offset[leg], listing = args->leg_listing[leg];
        const bool inward = looper && args->flights.inward[leg];
        following = next[leg];
        args->leg_offset[leg] = at;
        at += count;
        args->leg_listing[leg] = listing | (inward ? LEG_INWARD : 0) | (leg != first ? LEG_LATER : 0);
        args->track_of[leg] = (uint32_t)track;
    }
}

KERNEL export_fits(const Context *ctx, const ExportFits *args, int32_t track, int32_t member) {
    const TrackFit *fit = &args->set.fits[args->first_leg[track]];
    export_fit(ctx, fit, args->set.progress == FINISHED ? &fit->reference : &fit->inner, &args->out, track, member);
}

KERNEL export_tracks(const Context *ctx, const ExportTracks *args, int32_t track) {
    const LegSet *set = &args->set;
    const TpcTracks *out = &args->out;
    const int32_t *next = set->flights.paths.next, first = args->first_leg[track];
    const bool looper = next[first] != NONE;
    Extent extent = {false, 0.0f, 0.0f};
    if (set->progress != HIT_LISTS_ONLY) extent = extent_of(ctx, set, first);
    out->hit_offset[track + 1] = (uint64_t)args->track_offset[track + 1];
    out->time0[track] = (float)set->legs.at[first].time0 / TICKS_PER_BIN;
    out->flags[track] = (uint8_t)((extent.crosses ? TPC_TRACK_CROSSES_ELECTRODE : 0) | (looper ? TPC_TRACK_LOOPER : 0) |
                                  (looper && set->flights.inward[first] ? TPC_TRACK_INWARD : 0) |
                                  (set->legs.at[first].flags & TRACK_RETRIED ? TPC_TRACK_RETRIED : 0));
    if (set->progress != FINISHED) return;
    out->dedx_total[track] = args->dedx[first].total;
    out->dedx_peak[track] = args->dedx[first].peak;
    out->dedx_samples[track] = (uint8_t)args->dedx[first].samples;
    export_hypotheses(ctx, set, first, &extent, out, track);
}

#endif
