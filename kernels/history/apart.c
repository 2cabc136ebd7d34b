/* Why two tracks were never joined. The searches for partners note nothing about those that they pass over, so their
 * rules are put to the two again here, in the searches' order and with the kernels' own functions. */
#include "history/decisions.h"

#include "api/environment.h"
#include "stages/loopers/match_turns.h"
#include "stages/merge/find_partners.h"

#include <stdlib.h>

/* Tracks that bend more than this (c/GeV) can come back; ends closer than this (cm) in z may be of the same turn. */
static const float LOOPING_QPT = 2, SAME_TURN_HEIGHT = 3;

/* The pairs that one track named. */
typedef struct {
    uint32_t with_other; /* the one that has the other track, or TPC_NONE */
    uint32_t last;
    int count;
} Named;

static Named pairs_named_by(const TpcHistory *history, bool legs, uint32_t track, uint32_t other) {
    Named named = {TPC_NONE, TPC_NONE, 0};
    for (uint32_t i = 0; i < history->pair_count; i++) {
        const TpcMergePair *pair = &history->pairs[i];
        if ((pair->kind == TPC_MERGE_LOOPER_LEGS) != legs || pair->first != track) continue;
        if (pair->second == other && pair->verdict != TPC_MERGE_ACCEPTED) named.with_other = i;
        named.last = i;
        named.count++;
    }
    return named;
}

/* ---- the merger ---- */

/* The innermost and the outermost sector track of a collected track. */
static void end_sector_tracks(const TpcHistory *history, uint32_t collected, uint32_t ends[2]) {
    const Track *sector_tracks = history->decisions->sector_tracks;
    ends[0] = ends[1] = TPC_NONE;
    for (uint32_t sector_track = 0; sector_track < history->sector_tracks.count; sector_track++) {
        if (history->collected_of[sector_track] != collected) continue;
        if (ends[0] == TPC_NONE || sector_tracks[sector_track].first_row < sector_tracks[ends[0]].first_row)
            ends[0] = sector_track;
        if (ends[1] == TPC_NONE || sector_tracks[sector_track].last_row > sector_tracks[ends[1]].last_row)
            ends[1] = sector_track;
    }
}

static TrackEnd sector_track_end(const TpcDecisions *decisions, uint32_t sector_track, bool outer) {
    const Track *track = &decisions->sector_tracks[sector_track];
    const TrackFit *fit = &decisions->end_fits[sector_track];
    return end_of(&decisions->context, outer ? &fit->outer : &fit->inner, track->time0,
                  outer ? track->last_row : track->first_row);
}

static TpcCause by_rows(const Context *ctx, const Track *inner, const Track *outer) {
    const int32_t gap = outer->first_row - inner->last_row - 1;
    const int32_t bridged = min_int(gap_bridged_by(ctx, inner), gap_bridged_by(ctx, outer));
    const int32_t open = min_int(TPC_ROWS - 1 - inner->last_row, outer->first_row);
    if (outer->first_row <= inner->first_row || outer->last_row <= inner->last_row)
        return cause_cut(cause_in("merge", "one lies within the rows of the other"), NULL, "the rows that one adds", 0,
                         1);
    if (-gap > SETTING(ctx, merge_overlap))
        return CUT_BY(ctx, cause_in("merge", "they overlap too much"), merge_overlap, "the rows in common", -gap);
    if (open < SETTING(ctx, merge_open_rows))
        return CUT_BY(ctx, cause_in("merge", "an end is too near the wall"), merge_open_rows, "the rows beyond it",
                      open);
    if (gap > SETTING(ctx, merge_gap))
        return CUT_BY(ctx, cause_in("merge", "the gap is too long"), merge_gap, "the gap in rows", gap);
    if (gap > bridged)
        return cause_cut(cause_in("merge", "the gap is too long for so short a sector track"), "merge_gap_per_hit",
                         "the gap in rows", (float)gap, (float)bridged);
    return cause_in(NULL, NULL);
}

static TpcCause switched_off(const char *stage, const char *setting) {
    return cause_cut(cause_in(stage, "such merges are switched off"), setting, NULL, 0, 0);
}

static TpcCause why_not_merged(const TpcHistory *history, uint32_t first, uint32_t second) {
    const TpcDecisions *decisions = history->decisions;
    const Context *ctx = &decisions->context;
    uint32_t ends[2][2];
    end_sector_tracks(history, first, ends[0]);
    end_sector_tracks(history, second, ends[1]);
    const bool swapped =
        decisions->sector_tracks[ends[1][0]].first_row < decisions->sector_tracks[ends[0][0]].first_row;
    const uint32_t inner = ends[swapped][1], outer = ends[!swapped][0];
    const Named named = pairs_named_by(history, false, inner, outer);
    if (named.with_other != TPC_NONE) return tpc_why_refused(history, named.with_other);
    TpcCause cause = by_rows(ctx, &decisions->sector_tracks[inner], &decisions->sector_tracks[outer]);
    if (cause.stage) return cause;
    if (!(decisions->end_fits[inner].outer.x > 0 && decisions->end_fits[outer].inner.x > 0))
        return cause_in("merge", "the fit of a sector track broke");

    const TrackEnd from = sector_track_end(decisions, inner, true), to = sector_track_end(decisions, outer, false);
    const TpcMergeKind kind = merge_kind(from.sector, to.sector);
    if (kind == TPC_MERGE_WITHIN_SECTOR && !SETTING(ctx, merge_within_sectors))
        return switched_off("merge", "merge_within_sectors");
    if (kind == TPC_MERGE_ACROSS_SECTORS && !SETTING(ctx, merge_across_sectors))
        return switched_off("merge", "merge_across_sectors");
    if (kind == TPC_MERGE_ACROSS_ELECTRODE && !SETTING(ctx, merge_across_electrode))
        return switched_off("merge", "merge_across_electrode");
    if (!is_near_circle(&from, to.x, to.y))
        return cause_in("merge", "the partner begins far from the circle of the first");
    const float mismatch = mismatch_of(ctx, &from, &to);
    if (!(mismatch < SETTING(ctx, merge_mismatch)))
        return CUT_BY(ctx, cause_in("merge", "their ends lie on no common helix"), merge_mismatch, "the rough χ²",
                      mismatch);
    if (named.count == PARTNERS) {
        const TrackEnd rival = sector_track_end(decisions, history->pairs[named.last].second, false);
        cause = cause_cut(cause_in("merge", "three other partners look likelier"), NULL, "the rough χ²", mismatch,
                          mismatch_of(ctx, &from, &rival));
        cause.rival = named.last;
        if (cause.value >= cause.limit) return cause;
    }
    return cause_in("merge", "the partner lies outside the sectors and times that are searched");
}

/* ---- loopers ---- */

static TpcCause why_no_turn(const Context *ctx, const Turn *turn) {
    switch (turn->bar) {
    case TURN_TOO_FAR_OUT:
        return CUT_BY(ctx, cause_in("loopers", "the turn lies too far out"), looper_outer_radius, "its radius in cm",
                      turn->barred_value);
    case TURN_TOO_FAR_IN:
        return CUT_BY(ctx, cause_in("loopers", "a stiff leg passes too near the beam line"), looper_inner_radius,
                      "its distance in cm", turn->barred_value);
    case TURN_TOO_FAR_ON:
        return CUT_BY(ctx, cause_in("loopers", "a leg ends too long before the turn"), looper_gap, "the arc in cm",
                      turn->barred_value);
    case TURN_TOO_LOSSY:
        return cause_cut(cause_in("loopers", "a leg would lose too much momentum on its way to the turn"), NULL,
                         "the share lost", turn->barred_value, MOST_TURN_LOSS);
    default: return cause_in("loopers", "a leg cannot be propagated to the turn");
    }
}

static float half_turn_height(const Context *ctx, const StoredState *state) {
    return PI_F * fabsf(state->param[P_TGL]) / fmaxf(fabsf(ctx->bend * state->param[P_QPT]), LEAST_CURVATURE);
}

/* Parts of a looper that are a whole turn apart in z have nothing to meet at. */
static TpcCause by_height(const Context *ctx, const StoredState *state, float height) {
    const float limit = fmaxf(half_turn_height(ctx, state), SAME_TURN_HEIGHT);
    if (fabsf(height) <= limit || fabsf(state->param[P_QPT]) < LOOPING_QPT) return cause_in(NULL, NULL);
    return cause_cut(cause_in("loopers", "a leg between them has no good track"), NULL, "the step in z in cm",
                     fabsf(height), limit);
}

/* For turns that are alike, yet were not paired. */
static TpcCause why_not_listed(const TpcHistory *history, const uint32_t legs[2], int which) {
    const Context *ctx = &history->decisions->context;
    const Turn *turns = history->decisions->turns;
    const int32_t numbers[2] = {(int32_t)(TURNS_PER_LEG * legs[0]) + which, (int32_t)(TURNS_PER_LEG * legs[1]) + which};
    const int looker = looks_first(turns, numbers[1], numbers[0]);
    const Turn *turn = &turns[numbers[looker]], *other = &turns[numbers[!looker]];
    const int32_t apart = abs(other->time - turn->time), reach = ticks_searched(ctx, turn);
    const int32_t groups = abs(abs(other->group % AZIMUTH_GROUPS - turn->group % AZIMUTH_GROUPS) - AZIMUTH_GROUPS / 2);
    if (groups > 1)
        return cause_cut(cause_in("loopers", "their headings differ by more than is searched"), NULL,
                         "the steps of 10°", (float)groups, 1);
    if (is_on_side_c(turn) == is_on_side_c(other) && apart > reach)
        return cause_cut(cause_in("loopers", "their turns are further apart in z than is searched"), NULL,
                         "the step in z in cm", (float)apart * ctx->drift_per_tick, (float)reach * ctx->drift_per_tick);
    const Named named = pairs_named_by(history, true, legs[looker], TPC_NONE);
    if (named.count < PARTNERS) return cause_in("loopers", "the turn beyond the electrode is not searched");
    TpcCause cause = cause_in("loopers", "three other partners look likelier");
    cause.rival = named.last;
    return cause;
}

static TpcCause why_not_joined(const TpcHistory *history, const uint32_t legs[2], int which) {
    const TpcDecisions *decisions = history->decisions;
    const Context *ctx = &decisions->context;
    if (!SETTING(ctx, merge_loopers)) return switched_off("loopers", "merge_loopers");
    const Turn *turns[2];
    for (int i = 0; i < 2; i++) {
        const Named named = pairs_named_by(history, true, legs[i], legs[!i]);
        if (named.with_other != TPC_NONE) return tpc_why_refused(history, named.with_other);
        turns[i] = &decisions->turns[TURNS_PER_LEG * legs[i] + which];
    }
    for (int i = 0; i < 2; i++)
        if (turns[i]->group == NONE) return why_no_turn(ctx, turns[i]);
    const TpcCause cause = by_height(ctx, &decisions->leg_fits[legs[0]].inner, height_between(ctx, turns[0], turns[1]));
    if (cause.stage) return cause;
    const float mismatch = mismatch_of_turns(ctx, turns[0], turns[1]), limit = most_turn_mismatch(ctx);
    if (!(mismatch < limit))
        return cause_cut(cause_in("loopers", "their turns are too unlike to be compared in full"), "looper_chi2",
                         "the rough χ²", mismatch, limit);
    return why_not_listed(history, legs, which);
}

/* ---- which of the two stages should have joined them ---- */

static TrackEnd leg_end(const TpcDecisions *decisions, uint32_t leg, int which) {
    const TrackFit *fit = &decisions->leg_fits[leg];
    return end_of(&decisions->context, which == OUTER_TURN ? &fit->outer : &fit->inner, decisions->legs[leg].time0, 0);
}

static float distance_of_ends(const TpcDecisions *decisions, const uint32_t legs[2], int first, int second) {
    const TrackEnd a = leg_end(decisions, legs[0], first), b = leg_end(decisions, legs[1], second);
    return hypotf(hypotf(a.x - b.x, a.y - b.y), (float)(a.time - b.time) * decisions->context.drift_per_tick);
}

/* Of like ends, where legs would turn into each other; or of unlike ones, where one would continue the other.
 * `which` gets the first leg's. */
static float nearest_ends(const TpcDecisions *decisions, const uint32_t legs[2], bool like, int *which) {
    const float inner = distance_of_ends(decisions, legs, INNER_TURN, like ? INNER_TURN : OUTER_TURN);
    const float outer = distance_of_ends(decisions, legs, OUTER_TURN, like ? OUTER_TURN : INNER_TURN);
    *which = outer < inner ? OUTER_TURN : INNER_TURN;
    return fminf(inner, outer);
}

/* A wide loop's legs may be nearest where they do not turn. Their ends at the turn are closer in z, if that tells. */
static int turn_between(const TpcDecisions *decisions, const uint32_t legs[2], int nearest) {
    float heights[TURNS_PER_LEG];
    for (int which = 0; which < TURNS_PER_LEG; which++) {
        const TrackEnd a = leg_end(decisions, legs[0], which), b = leg_end(decisions, legs[1], which);
        if (merge_kind(a.sector, b.sector) == TPC_MERGE_ACROSS_ELECTRODE) return nearest;
        heights[which] = fabsf((float)(a.time - b.time)) * decisions->context.drift_per_tick;
    }
    return heights[!nearest] + SAME_TURN_HEIGHT < heights[nearest] ? !nearest : nearest;
}

typedef struct {
    uint32_t legs[2];
    bool at_turn;
    int which;
    float distance;
} Meeting;

/* Tracks point outward, so the legs on either side of a turn bend opposite ways. A stiff track's sign may be wrong. */
static Meeting meeting_of(const TpcDecisions *decisions, uint32_t first, uint32_t second) {
    const float a = decisions->leg_fits[first].inner.param[P_QPT], b = decisions->leg_fits[second].inner.param[P_QPT];
    Meeting turn = {.legs = {first, second}, .at_turn = true}, straight = {.legs = {first, second}};
    turn.distance = nearest_ends(decisions, turn.legs, true, &turn.which);
    turn.which = turn_between(decisions, turn.legs, turn.which);
    straight.distance = nearest_ends(decisions, straight.legs, false, &straight.which);
    return a * b < 0 && (turn.distance < straight.distance || fminf(fabsf(a), fabsf(b)) > LOOPING_QPT) ? turn
                                                                                                       : straight;
}

static TpcCause why_not_met(const TpcHistory *history, const Meeting *meeting) {
    if (meeting->at_turn) return why_not_joined(history, meeting->legs, meeting->which);
    const TpcDecisions *decisions = history->decisions;
    const TrackEnd from = leg_end(decisions, meeting->legs[0], meeting->which);
    const TrackEnd to = leg_end(decisions, meeting->legs[1], !meeting->which);
    const float dx = to.x - from.x, dy = to.y - from.y;
    const float ahead = dx * (from.heading_x + to.heading_x) + dy * (from.heading_y + to.heading_y);
    const float rise = from.tgl * copysignf(hypotf(dx, dy), ahead);
    const float height = (float)(to.time - from.time) * decisions->context.drift_per_tick +
                         (from.sector < SECTORS_PER_SIDE ? rise : -rise);
    const bool one_side = merge_kind(from.sector, to.sector) != TPC_MERGE_ACROSS_ELECTRODE;
    const TpcCause cause =
        by_height(&decisions->context, &decisions->leg_fits[meeting->legs[0]].inner, one_side ? height : 0);
    return cause.stage ? cause : why_not_merged(history, meeting->legs[0], meeting->legs[1]);
}

static bool has_track(const TpcHistory *history, uint32_t leg) {
    return leg < history->collected.count && history->track_of[leg] != TPC_NONE;
}

/* The drift (cm) of a leg's middle, from any origin; NaN unless it lies on the side of `sector`. */
static float depth_of(const TpcDecisions *decisions, uint32_t leg, int32_t sector) {
    const TrackEnd inner = leg_end(decisions, leg, INNER_TURN), outer = leg_end(decisions, leg, OUTER_TURN);
    if (merge_kind(inner.sector, sector) == TPC_MERGE_ACROSS_ELECTRODE) return NAN;
    return 0.5F * (float)(inner.time + outer.time) * decisions->context.drift_per_tick;
}

/* A particle climbs steadily in z. So two legs do not follow each other if a third lies clearly between them, however
 * near their ends are. */
static bool are_neighbours(const TpcHistory *history, const uint32_t legs[2], const uint32_t *all, uint32_t count) {
    const int32_t sector = history->decisions->leg_fits[legs[0]].inner.sector;
    const float a = depth_of(history->decisions, legs[0], sector), b = depth_of(history->decisions, legs[1], sector);
    for (uint32_t i = 0; i < count; i++) {
        const float c = has_track(history, all[i]) ? depth_of(history->decisions, all[i], sector) : NAN;
        if (c > fminf(a, b) + SAME_TURN_HEIGHT && c < fmaxf(a, b) - SAME_TURN_HEIGHT) return false;
    }
    return true;
}

TpcCause tpc_why_apart(const TpcHistory *history, const uint32_t *collected, uint32_t count) {
    USE_DEFAULT_ENVIRONMENT;
    Meeting nearest = {.distance = INFINITY};
    for (uint32_t i = 0; history->decisions && i < count; i++)
        for (uint32_t k = 0; k < i; k++) {
            if (!has_track(history, collected[i]) || !has_track(history, collected[k]) ||
                history->track_of[collected[i]] == history->track_of[collected[k]])
                continue;
            const Meeting meeting = meeting_of(history->decisions, collected[k], collected[i]);
            if (meeting.distance < nearest.distance && are_neighbours(history, meeting.legs, collected, count))
                nearest = meeting;
        }
    if (nearest.distance == INFINITY) return cause_in(NULL, NULL);
    TpcCause cause = why_not_met(history, &nearest);
    cause.collected[0] = nearest.legs[0];
    cause.collected[1] = nearest.legs[1];
    return cause;
}
