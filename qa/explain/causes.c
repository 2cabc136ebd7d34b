#include "qa/explain/causes.h"

#include <string.h>

TpcCause cause_from_truth(const char *stage, const char *what) {
    return (TpcCause){
        .stage = stage, .what = what, .collected = {TPC_NONE, TPC_NONE}, .pair = TPC_NONE, .rival = TPC_NONE};
}

TpcCause sector_track_removal(const HistoryIndex *index, uint32_t sector_track) {
    const TpcHistory *history = &index->result->history;
    return tpc_why_removed(history, history->collected_of[sector_track]);
}

static uint32_t track_with(const HistoryIndex *index, uint32_t cluster) {
    return index->result->cluster_class[cluster] == TPC_CLASS_ON_TRACK ? cluster_owner(index, cluster) : TPC_NONE;
}

static uint32_t hits_won_by(const HistoryIndex *index, Numbers hits, uint32_t track) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < hits.count; i++) count += track_with(index, hits.items[i]) == track;
    return count;
}

uint32_t removal_rival(const HistoryIndex *index, const TpcCause *cause) {
    if (cause->collected[0] == TPC_NONE || cause->collected[1] != TPC_NONE) return TPC_NONE;
    const Numbers hits = hits_of(&index->result->history.collected, cause->collected[0]);
    uint32_t rival = TPC_NONE, most = 0;
    for (uint32_t i = 0; i < hits.count; i++) {
        const uint32_t track = track_with(index, hits.items[i]);
        const uint32_t won = track == TPC_NONE || track == rival ? 0 : hits_won_by(index, hits, track);
        if (won <= most) continue;
        most = won;
        rival = track;
    }
    return rival;
}

String cause_phrase(const TpcCause *cause) {
    if (!cause->what) return string_format("the history does not say why");
    if (!cause->quantity) return string_format("%s", cause->what);
    return string_format("%s (%s: %.4g, limit %.4g)", cause->what, cause->quantity, cause->value, cause->limit);
}

static String rival_phrase(const HistoryIndex *index, const TpcCause *cause) {
    if (cause->rival != TPC_NONE) {
        const TpcMergePair *rival = &index->result->history.pairs[cause->rival];
        const String truth = pair_truth_phrase(index, rival);
        return string_format(" The rival is the pair of %s%s%s.", pair_phrase(index, rival).text,
                             *truth.text ? ", " : "", truth.text);
    }
    const uint32_t track = removal_rival(index, cause), particle = track_particle(index, track);
    if (track == TPC_NONE) return (String){""};
    const Numbers hits = hits_of(&index->result->history.collected, cause->collected[0]);
    return string_format(" Track %u%s has %u of its %u hits.", track,
                         particle == TPC_NONE ? "" : string_format(", of particle %u,", particle).text,
                         hits_won_by(index, hits, track), hits.count);
}

String culprit_phrase(const HistoryIndex *index, const TpcCause *cause) {
    if (!cause->stage) return (String){""};
    return string_format("Stage %s%s%s.%s", cause->stage, cause->setting ? ", setting " : "",
                         cause->setting ? cause->setting : "", rival_phrase(index, cause).text);
}

String cause_sentences(const HistoryIndex *index, const TpcCause *cause) {
    return string_format("%s.%s%s", cause_phrase(cause).text, cause->stage ? " " : "",
                         culprit_phrase(index, cause).text);
}

static bool same_text(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

static bool same_kind(const TpcCause *a, const TpcCause *b) {
    return same_text(a->stage, b->stage) && same_text(a->what, b->what) && same_text(a->setting, b->setting);
}

void cause_tally_add(CauseTally *tally, const TpcCause *cause) {
    int at = 0;
    while (at < tally->kind_count && !same_kind(&tally->kinds[at].cause, cause)) at++;
    if (at == MOST_CAUSES) return;
    if (at == tally->kind_count) tally->kinds[tally->kind_count++] = (CauseCount){*cause, 0};
    tally->total++;
    const CauseCount counted = {tally->kinds[at].cause, tally->kinds[at].count + 1};
    for (; at > 0 && tally->kinds[at - 1].count < counted.count; at--) tally->kinds[at] = tally->kinds[at - 1];
    tally->kinds[at] = counted;
}
