/* Why two tracks were never joined. The searches for partners note nothing about those that they pass over, so their
 * cuts are put to the two again here. */
#include "api/environment.h"
#include "history/cut_words.h"
#include "stages/loopers/cuts.h"
#include "stages/merge/cuts.h"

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

static TrackEnd sector_track_end(const TpcDecisions *decisions, uint32_t index, int which) {
    return end_of(&decisions->context, &decisions->sector_tracks[index], &decisions->end_fits[index], which);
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
    const TrackEnd from = sector_track_end(decisions, inner, OUTER_END),
                   to = sector_track_end(decisions, outer, INNER_END);
    const Cut cut = first_failed_merge_cut(ctx, &from, &to);
    if (cut.failed != NO_CUT) return cause_of_merge_cut(cut);
    if (named.count == PARTNERS) {
        const TrackEnd rival = sector_track_end(decisions, history->pairs[named.last].second, INNER_END);
        TpcCause cause = cause_cut(cause_in("merge", "three other partners look likelier"), NULL, "the rough χ²",
                                   cut.value, first_failed_merge_cut(ctx, &from, &rival).value);
        cause.rival = named.last;
        if (cause.value >= cause.limit) return cause;
    }
    return cause_in("merge", "the partner lies outside the sectors and times that are searched");
}

/* ---- loopers ---- */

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

static TpcCause why_not_joined(const TpcHistory *history, const uint32_t legs[2], int which) {
    const TpcDecisions *decisions = history->decisions;
    const Context *ctx = &decisions->context;
    if (!SETTING(ctx, merge_loopers))
        return cause_cut(cause_in("loopers", "such merges are switched off"), "merge_loopers", NULL, 0, 0);
    int32_t ends[2];
    for (int i = 0; i < 2; i++) {
        const Named named = pairs_named_by(history, true, legs[i], legs[!i]);
        if (named.with_other != TPC_NONE) return tpc_why_refused(history, named.with_other);
        ends[i] = end_number((int32_t)legs[i], which);
    }
    const bool both_turn = decisions->turns[ends[0]].group != NONE && decisions->turns[ends[1]].group != NONE;
    const int looker = both_turn && looks_first(decisions->turns, ends[1], ends[0]);
    const Turn *turn = &decisions->turns[ends[looker]], *other = &decisions->turns[ends[!looker]];
    if (both_turn) {
        const TpcCause cause = by_height(ctx, &decisions->leg_fits[legs[0]].inner, height_between(ctx, turn, other));
        if (cause.stage) return cause;
    }
    Cut cut = first_failed_looper_cut(ctx, turn, other);
    if (cut.failed == NO_CUT) cut = first_failed_prefilter(ctx, turn, other);
    if (cut.failed != NO_CUT) return cause_of_looper_cut(cut);
    TpcCause cause = cause_in("loopers", "three other partners look likelier");
    cause.rival = pairs_named_by(history, true, legs[looker], TPC_NONE).last;
    return cause;
}

/* ---- which of the two stages should have joined them ---- */

static TrackEnd leg_end(const TpcDecisions *decisions, uint32_t leg, int which) {
    return end_of(&decisions->context, &decisions->legs[leg], &decisions->leg_fits[leg], which);
}

static float distance_of_ends(const TpcDecisions *decisions, const uint32_t legs[2], int first, int second) {
    const TrackEnd a = leg_end(decisions, legs[0], first), b = leg_end(decisions, legs[1], second);
    return hypotf(hypotf(a.x - b.x, a.y - b.y), (float)(a.time - b.time) * decisions->context.drift_per_tick);
}

/* Of like ends, where legs would turn into each other; or of unlike ones, where one would continue the other.
 * `which` gets the first leg's. */
static float nearest_ends(const TpcDecisions *decisions, const uint32_t legs[2], bool like, int *which) {
    const float inner = distance_of_ends(decisions, legs, INNER_END, like ? INNER_END : OUTER_END);
    const float outer = distance_of_ends(decisions, legs, OUTER_END, like ? OUTER_END : INNER_END);
    *which = outer < inner ? OUTER_END : INNER_END;
    return fminf(inner, outer);
}

/* A wide loop's legs may be nearest where they do not turn. Their ends at the turn are closer in z, if that tells. */
static int turn_between(const TpcDecisions *decisions, const uint32_t legs[2], int nearest) {
    float heights[ENDS_PER_TRACK];
    for (int which = 0; which < ENDS_PER_TRACK; which++) {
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
    const TrackEnd inner = leg_end(decisions, leg, INNER_END), outer = leg_end(decisions, leg, OUTER_END);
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
