#include "qa/explain/causes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

TpcCause cause_from_truth(const char *stage, const char *what) {
    return (TpcCause){
        .stage = stage, .what = what, .collected = {TPC_NONE, TPC_NONE}, .pair = TPC_NONE, .rival = TPC_NONE};
}

TpcCause sector_track_removal(const HistoryIndex *index, uint32_t sector_track) {
    const TpcHistory *history = &index->result->history;
    return tpc_why_removed(history, history->collected_of[sector_track]);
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
    const int digits = digits_to_tell_apart(cause->value, cause->limit);
    return string_format("%s (%s: %.*g, limit %.*g)", cause->what, cause->quantity, digits, cause->value, digits,
                         cause->limit);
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

static int first_without_remedy(const TpcObstacles *obstacles) {
    int at = 0;
    while (at < obstacles->count && !isnan(obstacles->passing[at])) at++;
    return at;
}

TpcCause decisive_obstacle(const TpcObstacles *obstacles) {
    return obstacles->causes[first_without_remedy(obstacles) % obstacles->count];
}

typedef enum { NAMES_ALONE, WITH_VALUES } Detail;

static String settings_phrase(const TpcObstacles *obstacles, Detail detail) {
    String list = {""};
    for (int i = 0; first_without_remedy(obstacles) == obstacles->count && i < obstacles->count; i++) {
        const char *name = obstacles->causes[i].setting;
        int first = 0;
        while (!same_text(obstacles->causes[first].setting, name)) first++;
        if (first < i) continue;
        list = detail == WITH_VALUES ? string_format("%s%s%s=%g", list.text, i ? " " : "", name, obstacles->passing[i])
                                     : string_format("%s%s%s", list.text, i ? "+" : "", name);
    }
    return list;
}

String remedy_phrase(const TpcObstacles *obstacles) { return settings_phrase(obstacles, WITH_VALUES); }

String obstacle_sentences(const HistoryIndex *index, const TpcObstacles *obstacles) {
    const uint32_t *track_of = index->result->history.track_of;
    const TpcCause decisive = decisive_obstacle(obstacles);
    const String remedy = remedy_phrase(obstacles);
    String rules = {""};
    for (int i = 0; i < obstacles->count; i++) {
        const TpcCause *cause = &obstacles->causes[i];
        const bool needs_value = !*remedy.text && !isnan(obstacles->passing[i]);
        rules = string_format("%s%s%s%s", rules.text, i ? "; " : "", cause_phrase(cause).text,
                              needs_value ? string_format(", unless %s=%g", cause->setting, obstacles->passing[i]).text
                                          : "");
    }
    return string_format("Tracks %u and %u were not joined %s, in stage %s: %s. %s.%s", track_of[decisive.collected[0]],
                         track_of[decisive.collected[1]], obstacles->place, decisive.stage, rules.text,
                         *remedy.text ? string_format("They pass with %s", remedy.text).text
                                      : "No setting would join them",
                         rival_phrase(index, &decisive).text);
}

static bool same_kind(const CauseCount *a, const CauseCount *b) {
    return same_text(a->cause.stage, b->cause.stage) && same_text(a->cause.what, b->cause.what) &&
           same_text(a->settings, b->settings);
}

void cause_tally_add(CauseTally *tally, const TpcCause *cause, const TpcObstacles *obstacles) {
    CauseCount counted = {.cause = *cause};
    const String settings = obstacles->count ? settings_phrase(obstacles, NAMES_ALONE)
                                             : string_format("%s", cause->setting ? cause->setting : "");
    snprintf(counted.settings, sizeof counted.settings, "%.127s", settings.text);
    if (strchr(counted.settings, '+')) counted.cause.what = "several rules";
    int at = 0;
    while (at < tally->kind_count && !same_kind(&tally->kinds[at], &counted)) at++;
    if (at == MOST_CAUSES) return;
    if (at == tally->kind_count) tally->kinds[tally->kind_count++] = counted;
    tally->total++;
    counted = tally->kinds[at];
    counted.count++;
    for (; at > 0 && tally->kinds[at - 1].count < counted.count; at--) tally->kinds[at] = tally->kinds[at - 1];
    tally->kinds[at] = counted;
}
