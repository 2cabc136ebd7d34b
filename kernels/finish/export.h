/* Turns a set of tracks into the arrays of TpcTracks. Tracks linked by `next` become the legs of one. */
#ifndef TPC_EXPORT_H
#define TPC_EXPORT_H

#include "fit/slots.h"
#include "math/kalman.h"
#include "merge/pairs.h"

/* leg_place: how a track of the set is listed. */
enum { LEG_INWARD = 1, LEG_OF_LOOPER = 2, LEG_LATER = 4 };

/* Tracks are handed over in order of their collision time. Later legs and removed tracks sort behind them all. */
KERNEL key_by_time(const Work *w, int32_t index) {
    const Track *track = &w->tracks.at[index];
    const bool listed = track->hits > 0 && (!w->previous || w->previous[index] == NONE);
    w->keys[index] = listed ? place_key(w, 0, track->time0) : place_key(w, 1, w->first_time);
    w->order[index] = index;
    if (listed) atomic_add(&w->counters->appended, 1);
}

INLINE int32_t state_of(const Work *w, Slot slot) {
    const bool accepted = !(slot.info & (w->judged ? SLOT_REJECTED | SLOT_OUTLIER : SLOT_REJECTED));
    return (accepted ? TPC_HIT_ON_TRACK : 0) | (slot.info & SLOT_FITTED ? TPC_HIT_FITTED : 0) |
           (slot.info & SLOT_STEEP ? TPC_HIT_STEEP : 0) | (slot.info & SLOT_LOST ? TPC_HIT_SHARED : 0);
}

/* `slot` says where its residuals are, or is NONE. */
INLINE void write_hit(const Work *w, int32_t at, int32_t hit, int32_t state, TpcHitOrigin origin, int32_t slot) {
    w->out.hit_cluster[at] = (uint32_t)w->cluster_of[hit];
    w->out.hit_state[at] = (uint8_t)(state | (int32_t)origin << TPC_HIT_ORIGIN_SHIFT);
    for (int i = 0; i < 4 && w->hit_residual; i++)
        w->hit_residual[4 * (int64_t)at + i] = slot == NONE ? 0.0f : w->slot_residual[4 * (int64_t)slot + i];
}

/* The origin of a hit that the track did not have before the rebuild. */
INLINE TpcHitOrigin origin_of_newcomer(const Track *old, int32_t row, Slot before, Slot slot) {
    if (before.hit != NONE) return slot_holds(slot, before.hit) ? TPC_ORIGIN_FILLED : TPC_ORIGIN_REPLACED;
    return row > old->first_row && row < old->last_row ? TPC_ORIGIN_FILLED : TPC_ORIGIN_EXTENDED;
}

/* Goes through the hits that a track lists for a row: the parts of its slot, then what the rebuild dropped there.
 * Writes them if `at` is not NONE, and returns their number. A looper lists only hits that its legs won, so that it
 * has none twice. */
INLINE int32_t list_row(const Work *w, const Track *track, const Track *old, int32_t row, bool of_looper, int32_t at) {
    const Slot slot = slot_at(&w->tracks, track, row), before = w->before.at ? slot_at(&w->before, old, row) : slot;
    const bool rejected = slot.info & SLOT_REJECTED, hidden = of_looper && (slot.info & SLOT_LOST);
    if (slot.hit == before.hit && !((slot.info | before.info) & (SLOT_SPLIT | SLOT_REJECTED | SLOT_LOST))) {
        if (slot.hit != NONE && at != NONE)
            write_hit(w, at, slot.hit, state_of(w, slot), TPC_ORIGIN_KEPT, track->slots + row);
        return slot.hit != NONE;
    }
    int32_t count = 0;
    for (int k = 0; k <= SLOT_OTHERS && !hidden; k++) {
        const int32_t hit = slot_part(slot, k);
        if (hit == NONE || (rejected && !slot_holds(before, hit))) continue;
        const TpcHitOrigin origin = rejected                  ? TPC_ORIGIN_DROPPED
                                    : slot_holds(before, hit) ? TPC_ORIGIN_KEPT
                                                              : origin_of_newcomer(old, row, before, slot);
        if (at != NONE) write_hit(w, at + count, hit, state_of(w, slot), origin, track->slots + row);
        count++;
    }
    for (int k = 0; k <= SLOT_OTHERS && !of_looper; k++) {
        const int32_t hit = slot_part(before, k);
        if (hit == NONE || slot_holds(slot, hit)) continue;
        if (at != NONE) write_hit(w, at + count, hit, 0, TPC_ORIGIN_DROPPED, NONE);
        count++;
    }
    return count;
}

/* Like list_row, for all rows in flight order. */
INLINE int32_t list_leg(const Work *w, int32_t index, int32_t member, int32_t place, int32_t at) {
    const Track track = w->tracks.at[index], before = w->before.at ? w->before.at[index] : track;
    const int32_t first = min_int(track.first_row, before.first_row), last = max_int(track.last_row, before.last_row);
    int32_t count = 0, all;
    for (int32_t done = 0; done <= last - first; done += TEAM_SIZE, count += all) {
        const int32_t row = place & LEG_INWARD ? last - done - member : first + done + member;
        /* Alone, a member knows its place without counting first. */
        const int32_t own =
            list_row(w, &track, &before, row, place & LEG_OF_LOOPER, TEAM_SIZE == 1 && at != NONE ? at + count : NONE);
        const int32_t offset = count + team_prefix(own, member, &all);
        if (at == NONE || own == 0) continue;
        if (TEAM_SIZE > 1) list_row(w, &track, &before, row, place & LEG_OF_LOOPER, at + offset);
        if (offset == 0 && (place & LEG_LATER)) w->out.hit_state[at] |= TPC_HIT_NEW_LEG;
    }
    return count;
}

KERNEL count_leg_hits(const Work *w, int32_t index, int32_t member) {
    const int32_t place = w->next && (w->next[index] != NONE || w->previous[index] != NONE) ? LEG_OF_LOOPER : 0;
    const int32_t count = w->tracks.at[index].hits > 0 ? list_leg(w, index, member, place, NONE) : 0;
    if (member == 0) w->leg_place[index] = place, w->leg_offset[index] = count, w->track_of[index] = TPC_NONE;
}

INLINE int32_t following(const int32_t *links, int32_t leg) { return links ? links[leg] : NONE; }

KERNEL count_track_hits(const Work *w, int32_t track) {
    int32_t count = 0;
    for (int32_t leg = w->order[track]; leg != NONE; leg = following(w->next, leg)) count += w->leg_offset[leg];
    w->offsets[track] = count;
}

/* Whether the end of a leg at higher z (`late` false) or at lower z is its outer one, as describe_turns has it. */
INLINE bool end_is_outer(const TrackFit *fit, bool late) {
    const bool inner_on_a = fit->inner.sector < SECTORS_PER_SIDE, outer_on_a = fit->outer.sector < SECTORS_PER_SIDE;
    return (inner_on_a == outer_on_a ? fit->inner.param[P_TGL] > 0.0f : outer_on_a) != late;
}

/* A looper starts at the end with the clearly higher momentum, or else at the one nearer to the electrode; on side A
 * if it has an end on each side. */
INLINE bool starts_late(const TrackFit *earliest, const TrackFit *latest) {
    const StoredState *early = end_is_outer(earliest, false) ? &earliest->outer : &earliest->inner;
    const StoredState *late = end_is_outer(latest, true) ? &latest->outer : &latest->inner;
    const float lead = fabsf(late->param[P_QPT]) - fabsf(early->param[P_QPT]);
    const float variance = early->cov[COVARIANCES - 1] + late->cov[COVARIANCES - 1];
    return lead * lead > 4.0f * variance ? lead < 0.0f : late->sector < SECTORS_PER_SIDE;
}

INLINE void export_state(const Work *w, const StoredState *state, int64_t track, float *x, float *alpha, float *param,
                         float *cov) {
    x[track] = state->x;
    alpha[track] = w->geometry->alpha[state->sector];
    UNROLL for (int i = 0; i < PARAMETERS; i++) param[PARAMETERS * track + i] = state->param[i];
    UNROLL for (int i = 0; i < COVARIANCES; i++) cov[COVARIANCES * track + i] = state->cov[i];
}

INLINE void export_fit(const Work *w, const TrackFit *fit, int32_t track) {
    const TpcTracks *out = &w->out;
    export_state(w, w->judged ? &fit->reference : &fit->inner, track, out->x, out->alpha, out->param, out->cov);
    export_state(w, &fit->outer, track, out->outer_x, out->outer_alpha, out->outer_param, out->outer_cov);
    out->chi2[track] = fit->chi2, out->ndf[track] = fit->ndf;
    out->dedx_total[track] = fit->dedx_total, out->dedx_peak[track] = fit->dedx_peak;
}

/* Writes a track's own arrays, and turns its legs' counts into their places, in flight order. */
KERNEL export_tracks(const Work *w, int32_t track) {
    int32_t first = w->order[track], last = first, at = w->offsets[track];
    while (following(w->next, last) != NONE) last = w->next[last];
    const bool looper = last != first, backward = looper && starts_late(&w->fits[first], &w->fits[last]);
    if (backward) first = last;
    bool crosses = false;
    for (int32_t leg = first; leg != NONE; leg = following(backward ? w->previous : w->next, leg)) {
        const int32_t count = w->leg_offset[leg];
        w->leg_offset[leg] = at, at += count;
        w->leg_place[leg] |=
            (looper && end_is_outer(&w->fits[leg], backward) ? LEG_INWARD : 0) | (leg != first ? LEG_LATER : 0);
        w->track_of[leg] = (uint32_t)track;
        crosses |=
            w->fits && (w->fits[leg].inner.sector < SECTORS_PER_SIDE) != (w->fits[leg].outer.sector < SECTORS_PER_SIDE);
    }
    w->out.hit_offset[track + 1] = (uint64_t)at;
    w->out.time0[track] = (float)w->tracks.at[first].time0 / TICKS_PER_BIN;
    w->out.flags[track] = (uint8_t)((crosses ? TPC_TRACK_CROSSES_ELECTRODE : 0) | (looper ? TPC_TRACK_LOOPER : 0) |
                                    (w->leg_place[first] & LEG_INWARD ? TPC_TRACK_INWARD : 0) |
                                    (w->tracks.at[first].flags & TRACK_RETRIED ? TPC_TRACK_RETRIED : 0));
    if (w->fits) export_fit(w, &w->fits[first], track);
}

KERNEL export_hits(const Work *w, int32_t item, int32_t member) {
    const int32_t index = w->by_place ? w->by_place[item] : item;
    if (w->tracks.at[index].hits > 0) list_leg(w, index, member, w->leg_place[index], w->leg_offset[index]);
}

KERNEL number_tracks(const Work *w, int32_t index) { w->order[index] = index; }

#endif
