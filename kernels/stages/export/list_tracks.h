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

KERNEL count_track_hits(const Context *ctx, const PlaceLegs *args, int32_t track) {
    (void)ctx;
    int32_t count = 0;
    for (int32_t leg = args->listing.first_leg[track]; leg != NONE; leg = args->flights.paths.next[leg])
        count += args->leg_hits[leg];
    args->listing.track_offset[track] = count;
}

/* Turns the numbers of hits of a track's legs into their places, in flight order. */
KERNEL place_legs(const Context *ctx, const PlaceLegs *args, int32_t track) {
    (void)ctx;
    const int32_t *next = args->flights.paths.next, first = args->listing.first_leg[track];
    const bool looper = next[first] != NONE;
    for (int32_t leg = first, at = args->listing.track_offset[track], following; leg != NONE; leg = following) {
        /* All loads come before the stores, so that a GPU waits only once for each leg. */
        const int32_t count = args->leg_hits[leg], role = args->listing.leg_role[leg];
        const bool inward = looper && args->flights.inward[leg];
        following = next[leg];
        args->listing.leg_offset[leg] = at;
        at += count;
        args->listing.leg_role[leg] = role | (inward ? LEG_INWARD : 0) | (leg != first ? LEG_LATER : 0);
        args->listing.track_of[leg] = (uint32_t)track;
    }
}

KERNEL export_fits(const Context *ctx, const ExportTracks *args, int32_t track, int32_t member) {
    const TrackFit *fit = &args->set.fits[args->listing.first_leg[track]];
    export_fit(ctx, fit, args->set.progress == FINISHED ? &fit->reference : &fit->inner, &args->out, track, member);
}

KERNEL export_tracks(const Context *ctx, const ExportTracks *args, int32_t track) {
    const LegSet *set = &args->set;
    const TpcTracks *out = &args->out;
    const int32_t *next = set->flights.paths.next, first = args->listing.first_leg[track];
    const bool looper = next[first] != NONE;
    Extent extent = {false, 0.0f, 0.0f};
    if (set->progress != HIT_LISTS_ONLY) extent = extent_of(ctx, set, first);
    out->hit_offset[track + 1] = (uint64_t)args->listing.track_offset[track + 1];
    out->time0[track] = (float)set->legs.at[first].time0 / TICKS_PER_BIN;
    out->flags[track] = (uint8_t)((extent.crosses ? TPC_TRACK_CROSSES_ELECTRODE : 0) | (looper ? TPC_TRACK_LOOPER : 0) |
                                  (looper && set->flights.inward[first] ? TPC_TRACK_INWARD : 0) |
                                  (set->legs.at[first].flags & TRACK_RETRIED ? TPC_TRACK_RETRIED : 0));
    out->collision[track] = NONE;
    if (set->progress == FINISHED) export_hypotheses(set, first, &extent, out, track);
}

/* In bins. A track whose trigger lies further from its collision, beyond the errors, is not that one's after all. */
#define TRD_TIME_TOLERANCE 1.0f

KERNEL export_trd_matches(const Context *ctx, const ExportTrdMatches *args, int32_t track, int32_t member) {
    const LegSet *set = &args->tracks.set;
    const TpcTracks *out = &args->tracks.out;
    const int32_t leg = args->tracks.listing.first_leg[track];
    const TrdMatch *match = &args->matches[leg];
    const bool matched = match->trigger != NONE;
    for (int32_t layer = member; layer < TPC_TRD_LAYERS; layer += TEAM_SIZE)
        out->trd_tracklet[(int64_t)TPC_TRD_LAYERS * track + layer] =
            matched ? (uint32_t)match->tracklets[layer] : TPC_NONE;
    if (matched)
        export_state(ctx, &match->outer, track, member, out->outer_x, out->outer_alpha, out->outer_param,
                     out->outer_cov);
    if (member != 0) return;
    out->trd_trigger[track] = (uint32_t)match->trigger;
    out->trd_chi2[track] = matched ? match->chi2 : 0.0f;
    if (!matched || !ctx->continuous) return;
    const float side = set->fits[leg].inner.sector < SECTORS_PER_SIDE ? 1.0f : -1.0f;
    out->param[(int64_t)PARAMETERS * track + P_Z] +=
        side * ((float)(match->time0 - set->legs.at[leg].time0) * ctx->drift_per_tick);
    const float tolerance = TRD_TIME_TOLERANCE + 3.0f * scalar_min(out->time0_error[track], TRD_TIME_TOLERANCE);
    if (fabsf((float)(match->time0 - set->legs.at[leg].time0)) > tolerance * TICKS_PER_BIN)
        out->collision[track] = NONE;
    out->time0[track] = (float)match->time0 / TICKS_PER_BIN;
    out->time0_range[2 * (int64_t)track] = out->time0_range[2 * (int64_t)track + 1] = out->time0[track];
    out->time0_error[track] = 0.0f;
}

KERNEL count_collision_tracks(const Context *ctx, const CountCollisionTracks *args, int32_t track) {
    (void)ctx;
    if (args->collision[track] != NONE) atomic_add((int32_t *)&args->collisions[args->collision[track]].tracks, 1);
}

KERNEL export_dedx(const Context *ctx, const ExportDedx *args, int32_t track) {
    (void)ctx;
    const Dedx dedx = args->dedx[args->first_leg[track]];
    args->out.dedx_total[track] = dedx.total;
    args->out.dedx_peak[track] = dedx.peak;
    args->out.dedx_samples[track] = (uint8_t)dedx.samples;
}

#endif
