/* See hearing.h. */
#include "history/hearing.h"

#include "history/cut_words.h"
#include "stages/loopers/judge_legs.h"
#include "stages/merge/find_partners.h"
#include "stages/merge/judge_pairs.h"

static void object(Hearing *hearing, TpcCause cause) { hearing->objections[hearing->count++] = cause; }

static Int lane_numbers(void) {
    Int numbers = INT(0);
    EACH_LANE (lane) LANE(numbers, lane) = lane;
    return numbers;
}

static void note_judgement(Hearing *hearing, const Context *ctx, const TpcMergePair *pair) {
    hearing->is_candidate = !hearing->count;
    hearing->cost = pair->cost;
    if (pair->verdict != TPC_MERGE_ACCEPTED) object(hearing, cause_of_judgement(ctx, pair));
}

/* ---- the merger ---- */

/* Whether the search from the first of two sector tracks comes to the second. The index has that one alone. */
static bool search_finds(const Context *ctx, FittedSectorTracks two) {
    uint64_t keys[2];
    int32_t order[2], cell_start[2 * END_GROUPS], partners[ENDS_PER_TRACK * PARTNERS], counts[ENDS_PER_TRACK];
    const int32_t first = 0;
    const CellLayout one_cell = {.cells = 1};
    TrackEnd end;
    EndOutline outline;
    key_inner_ends(ctx, &(KeyInnerEnds){two, {keys, order}}, 1);
    gather_inner_ends(ctx, &(GatherInnerEnds){two, &order[1], &end, &outline}, 0);
    for (int32_t entry = 0; entry < 2 * END_GROUPS; entry++)
        index_inner_ends(ctx, &(IndexInnerEnds){{&keys[1], &order[1], 1}, one_cell, cell_start}, entry);
    find_partners(ctx,
                  &(FindPartners){two, &first, &order[1], &end, &outline, one_cell, cell_start, {partners, counts}}, 0);
    return counts[OUTER_END] > 0;
}

Hearing hear_merger(const TpcDecisions *decisions, const Context *ctx, EndPair ends) {
    const int32_t inner = track_of_end(ends.first), outer = track_of_end(ends.second);
    const Track tracks[2] = {decisions->sector_tracks[inner], decisions->sector_tracks[outer]};
    const TrackFit fits[2] = {decisions->end_fits[inner], decisions->end_fits[outer]};
    const FittedSectorTracks two = {{.at = tracks, .count = 2}, fits};
    const TrackEnd from = sector_track_end(ctx, &two, 0, OUTER_END), to = sector_track_end(ctx, &two, 1, INNER_END);
    const Cut cut = first_failed_merge_cut(ctx, &from, &to);
    Hearing hearing = {.seeker = ends.first, .mismatch = cut.value};
    if (cut.failed != NO_CUT)
        object(&hearing, cause_of_merge_cut(cut));
    else if (!search_finds(ctx, two))
        object(&hearing, cause_in("merge", "the partner lies outside the sectors and times that are searched"));
    if (cut.failed == CUT_NESTED || !from.fitted || !to.fitted) return hearing;
    TpcMergePair pair = {.first = 0, .second = 1};
    int32_t time0[LANES];
    judge_pairs(ctx, &(JudgePairs){two, &pair, time0}, INT(0), lane_numbers() == 0);
    note_judgement(&hearing, ctx, &pair);
    return hearing;
}

/* ---- loopers ---- */

const Turn *describe_farthest_turns(Run *run, const TpcDecisions *decisions, int32_t legs) {
    const int32_t count = ENDS_PER_TRACK * legs;
    Turn *turns = device_take_host(run->device, (uint64_t)count, sizeof *turns);
    Context open = decisions->context;
    open.settings.looper_outer_radius = (float)tpc_setting_info(tpc_setting_find("looper_outer_radius"))->max;
    open.settings.looper_gap = (float)tpc_setting_info(tpc_setting_find("looper_gap"))->max;
    open.settings.looper_inner_radius = 0;
    Context unwalled = open;
    unwalled.settings.looper_wall_x0 = 0;
    const DescribeTurns args = {{.at = decisions->legs, .count = legs}, decisions->leg_fits, turns};
    for (int32_t first = 0; first < count && !device_failed(run->device); first += LANES) {
        const Mask live = lane_numbers() < count - first;
        const Int turn = pick_int(live, first + lane_numbers(), first);
        describe_turns(&open, &args, turn, live);
        const Mask barred = live & (GATHER_INT(turns, turn, group, live) == NONE);
        if (any(barred)) describe_turns(&unwalled, &args, turn, barred);
    }
    return turns;
}

/* The turns' errors hold only as long as the walls are those of the run. */
bool might_meet(const TpcDecisions *decisions, const Context *ctx, EndPair ends) {
    const Turn *a = &decisions->farthest_turns[ends.first], *b = &decisions->farthest_turns[ends.second];
    if (a->group == NONE || b->group == NONE ||
        fabsf(angle_between(a, b)) > (FARTHEST_TURN_GROUPS + 1) * 2 * PI_F / AZIMUTH_GROUPS ||
        fabsf(height_between(ctx, a, b)) > FARTHEST_TURN_DRIFT)
        return false;
    return SETTING(ctx, looper_wall_x0) != decisions->context.settings.looper_wall_x0 ||
           first_failed_looper_cut(ctx, a, b).failed == NO_CUT;
}

TpcCause missing_leg(const Context *ctx, const StoredState *state, float height) {
    const float half_turn =
        PI_F * fabsf(state->param[P_TGL]) / fmaxf(fabsf(ctx->bend * state->param[P_QPT]), LEAST_CURVATURE);
    const float limit = fmaxf(half_turn, SAME_TURN_HEIGHT);
    if (fabsf(height) <= limit || fabsf(state->param[P_QPT]) < LOOPING_QPT) return cause_in(NULL, NULL);
    return cause_cut(cause_in("loopers", "a leg between them has no good track"), NULL, "the step in z in cm",
                     fabsf(height), limit);
}

static void compare_turns(Hearing *hearing, const TpcDecisions *decisions, const Context *ctx, const Turn *turns,
                          EndPair ends) {
    const Turn *turn = &turns[ends.first], *other = &turns[ends.second];
    const Cut unsought = first_failed_prefilter(ctx, turn, other), unlike = first_failed_looper_cut(ctx, turn, other);
    if (unsought.failed != NO_CUT) object(hearing, cause_of_looper_cut(unsought));
    if (unlike.failed != NO_CUT) object(hearing, cause_of_looper_cut(unlike));
    hearing->mismatch = unlike.value;
    TpcMergePair pair = {0};
    judge_legs(ctx, &(JudgeLegs){turns, decisions->beam_turns, &ends, &pair}, INT(0), lane_numbers() == 0);
    note_judgement(hearing, ctx, &pair);
}

/* The two keep the order of their numbers, which decides which looks for the other if they are equally vague. */
Hearing hear_loopers(const TpcDecisions *decisions, const Context *ctx, EndPair ends) {
    Hearing hearing = {0};
    if (!SETTING(ctx, merge_loopers))
        object(&hearing, cause_cut(cause_in("loopers", "such merges are switched off"), "merge_loopers", NULL, 0, 0));
    if (hearing.count) return hearing;
    const int32_t low = min_int(ends.first, ends.second), high = max_int(ends.first, ends.second);
    const Track legs[2] = {decisions->legs[track_of_end(low)], decisions->legs[track_of_end(high)]};
    const TrackFit fits[2] = {decisions->leg_fits[track_of_end(low)], decisions->leg_fits[track_of_end(high)]};
    Turn turns[2 * ENDS_PER_TRACK] = {0};
    describe_turns(ctx, &(DescribeTurns){{.at = legs, .count = 2}, fits, turns}, lane_numbers() % (2 * ENDS_PER_TRACK),
                   lane_numbers() < 2 * ENDS_PER_TRACK);
    const int32_t a = end_number(0, low % ENDS_PER_TRACK), b = end_number(1, high % ENDS_PER_TRACK);
    if (turns[a].group == NONE) object(&hearing, cause_of_looper_cut(turns[a].bar));
    if (turns[b].group == NONE) object(&hearing, cause_of_looper_cut(turns[b].bar));
    if (hearing.count) return hearing;
    const TpcCause missing = missing_leg(ctx, &fits[0].inner, height_between(ctx, &turns[a], &turns[b]));
    const bool low_seeks = looks_first(turns, a, b);
    hearing.seeker = low_seeks ? low : high;
    compare_turns(&hearing, decisions, ctx, turns, low_seeks ? (EndPair){a, b} : (EndPair){b, a});
    if (hearing.count && missing.stage) {
        hearing.count = 0;
        object(&hearing, missing);
    }
    return hearing;
}
