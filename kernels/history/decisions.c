/* See decisions.h. Also the causes that were noted as they arose. */
#include "history/decisions.h"

#include "history/hearing.h"

TpcDecisions *begin_decisions(Run *run, const TpcSeedReach *reaches) {
    TpcDecisions *decisions = device_take_host(run->device, 1, sizeof *decisions);
    if (!decisions) return NULL;
    *decisions = (TpcDecisions){.context = run->context, .geometry = run->geometry, .reaches = reaches};
    decisions->context.geometry = &decisions->geometry;
    decisions->context.distortion = NULL;
    decisions->context.has_distortion = 0;
    return decisions;
}

void record_decisions(Run *run, TpcHistory *history, Step step, const Products *made) {
    TpcDecisions *decisions = history->decisions;
    if (!decisions) return;
    const int32_t sector_tracks = made->sector_tracks.count, legs = made->legs.tracks.count;
    if (step == MADE_MERGED_TRACKS) {
        decisions->sector_tracks = HOST_COPY(run, made->sector_tracks.at, sector_tracks);
        decisions->end_fits = HOST_COPY(run, made->merged.end_fits, sector_tracks);
        decisions->merged_ends = HOST_COPY(run, made->merged.pairs.ends, made->merged.pairs.count);
        decisions->merged_pairs = (uint32_t)made->merged.pairs.count;
    } else if (step == MADE_FLIGHTS) {
        decisions->removals = HOST_COPY(run, made->legs.removals, legs);
        decisions->legs = HOST_COPY(run, made->legs.tracks.at, legs);
        decisions->leg_fits = HOST_COPY(run, made->outlines.fits, legs);
        decisions->joined_ends = HOST_COPY(run, made->joined.pairs.ends, made->joined.pairs.count);
        decisions->beam_turns = HOST_COPY(run, made->joined.beam_turns, BEAM_CELLS);
        decisions->farthest_turns = describe_farthest_turns(run, decisions, legs);
    }
}

TpcSeedReach tpc_seed_reach(const TpcHistory *history, uint32_t seed) {
    const TpcTracks *seeds = &history->seeds;
    if (!history->decisions || seed >= seeds->count) return (TpcSeedReach){0};
    return history->decisions->reaches[seeds->hit_cluster[seeds->hit_offset[seed]]];
}

const TpcSettings *tpc_history_settings(const TpcHistory *history) {
    return history->decisions ? &history->decisions->context.settings : NULL;
}

TpcCause cause_in(const char *stage, const char *what) {
    return (TpcCause){
        .stage = stage, .what = what, .collected = {TPC_NONE, TPC_NONE}, .pair = TPC_NONE, .rival = TPC_NONE};
}

TpcCause cause_cut(TpcCause cause, const char *setting, const char *quantity, float value, float limit) {
    cause.setting = setting;
    cause.quantity = quantity;
    cause.value = value;
    cause.limit = limit;
    return cause;
}

static TpcCause cause_of_removal(const Context *ctx, Removal removal) {
    switch (removal.kind) {
    case REMOVAL_NO_START: return cause_in("rebuild", "too few of its hits can be fitted");
    case REMOVAL_SCORE:
        return CUT_BY(ctx, cause_in("rebuild", "its hits could be chance"), min_score, "the score", removal.value);
    case REMOVAL_CLONE:
        return CUT_BY(ctx, cause_in("rebuild", "it is a clone of a better track"), clone_shared,
                      "the share of hits lost", removal.value);
    case REMOVAL_HITS:
        return CUT_BY(ctx, cause_in("rebuild", "it keeps too few hits"), min_hits, "the number of hits", removal.value);
    case REMOVAL_OWN_SCORE:
        return CUT_BY(ctx, cause_in("rebuild", "the hits that it won could be chance"), min_score, "their score",
                      removal.value);
    default: return cause_in("fit", "its hits cannot be fitted");
    }
}

TpcCause tpc_why_removed(const TpcHistory *history, uint32_t collected) {
    if (!history->decisions || collected >= history->collected.count || history->track_of[collected] != TPC_NONE)
        return cause_in(NULL, NULL);
    TpcCause cause = cause_of_removal(&history->decisions->context, history->decisions->removals[collected]);
    cause.collected[0] = collected;
    return cause;
}

/* An outbid pair's limit is the cost of the pair that beat it. Legs may meet at either of their turns. */
static uint32_t rival_of(const TpcHistory *history, const TpcMergePair *pair) {
    const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS;
    for (const TpcMergePair *other = history->pairs; other < history->pairs + history->pair_count; other++) {
        if (other == pair || other->cost != pair->limit || (other->kind == TPC_MERGE_LOOPER_LEGS) != legs) continue;
        if (other->first == pair->first || other->second == pair->second ||
            (legs && (other->first == pair->second || other->second == pair->first)))
            return (uint32_t)(other - history->pairs);
    }
    return TPC_NONE;
}

static const char *stage_of(const TpcMergePair *pair) {
    return pair->kind == TPC_MERGE_LOOPER_LEGS ? "loopers" : "merge";
}

TpcCause cause_of_outbidding(const char *stage, float cost, float rival_cost, uint32_t rival) {
    TpcCause cause = cause_cut(cause_in(stage, "a rival is cheaper"), NULL, "the cost", cost, rival_cost);
    cause.rival = rival;
    return cause;
}

TpcCause cause_of_judgement(const Context *ctx, const TpcMergePair *pair) {
    const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS;
    const char *stage = stage_of(pair);
    if (pair->verdict == TPC_MERGE_UNREACHABLE) return cause_in(stage, "they cannot be moved to a common plane");
    /* The limit of legs is the lower of two. The cost is to blame only if looper_chi2 would let them pass. */
    const float limit = legs && ctx ? SETTING(ctx, looper_chi2) : pair->limit;
    if (legs && ctx && pair->chi2 <= limit)
        return CUT_BY(ctx, cause_in(stage, "they disagree too much for legs that could meet by chance"), looper_cost,
                      "the cost", pair->cost);
    return cause_cut(cause_in(stage, "they disagree"), legs ? "looper_chi2" : "merge_chi2", "χ²", pair->chi2, limit);
}

TpcCause tpc_why_refused(const TpcHistory *history, uint64_t pair) {
    if (pair >= history->pair_count || history->pairs[pair].verdict == TPC_MERGE_ACCEPTED) return cause_in(NULL, NULL);
    const TpcMergePair *refused = &history->pairs[pair];
    const bool legs = refused->kind == TPC_MERGE_LOOPER_LEGS;
    TpcCause cause =
        refused->verdict == TPC_MERGE_OUTBID
            ? cause_of_outbidding(stage_of(refused), refused->cost, refused->limit, rival_of(history, refused))
            : cause_of_judgement(history->decisions ? &history->decisions->context : NULL, refused);
    cause.pair = (uint32_t)pair;
    cause.collected[0] = legs ? refused->first : history->collected_of[refused->first];
    cause.collected[1] = legs ? refused->second : history->collected_of[refused->second];
    return cause;
}
