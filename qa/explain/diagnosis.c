/* Gathers a subject's tracks, sector tracks and pairs, and names the decision that spoiled it. */
#include "qa/explain/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>

#include "qa/explain/unfollowed.h"

int numbers_find(Numbers numbers, uint32_t number) {
    for (uint32_t i = 0; i < numbers.count; i++)
        if (numbers.items[i] == number) return (int)i;
    return -1;
}

/* The capacity is the next power of two. */
bool numbers_add(Numbers *numbers, uint32_t number) {
    if (numbers_find(*numbers, number) >= 0) return true;
    if ((numbers->count & (numbers->count - 1)) == 0) {
        uint32_t *moved = realloc(numbers->items, (2 * (size_t)numbers->count + 1) * sizeof *moved);
        if (!moved) return false;
        numbers->items = moved;
    }
    numbers->items[numbers->count++] = number;
    return true;
}

bool pair_misjudged(const HistoryIndex *index, const TpcMergePair *pair) {
    const uint32_t first = pair_sector_track(index, pair, 0), second = pair_sector_track(index, pair, 1);
    const uint32_t a = sector_track_particle(index, first), b = sector_track_particle(index, second);
    if (a == TPC_NONE || b == TPC_NONE) return false;
    if (pair->verdict == TPC_MERGE_ACCEPTED) return a != b;
    return a == b && final_track_of(index, first) != final_track_of(index, second);
}

static const TpcMergePair *pair_at(const HistoryIndex *index, uint32_t pair) {
    return &index->result->history.pairs[pair];
}

static int by_interest(const void *left, const void *right, void *index) {
    static const int RANK[] = {
        [TPC_MERGE_ACCEPTED] = 0, [TPC_MERGE_OUTBID] = 1, [TPC_MERGE_CUT_CHI2] = 2, [TPC_MERGE_UNREACHABLE] = 3};
    const TpcMergePair *a = pair_at(index, *(const uint32_t *)left), *b = pair_at(index, *(const uint32_t *)right);
    const int misjudged = pair_misjudged(index, b) - pair_misjudged(index, a);
    if (misjudged) return misjudged;
    if (a->verdict != b->verdict) return RANK[a->verdict] - RANK[b->verdict];
    if (a->chi2 < b->chi2 || a->chi2 > b->chi2) return a->chi2 < b->chi2 ? -1 : 1;
    return (a > b) - (a < b);
}

static uint32_t first_track(const HistoryIndex *index, uint32_t particle) {
    uint32_t best = index->match.particles[particle].best_track;
    for (uint32_t track = 0; best == TPC_NONE && track < index->tracks->count; track++)
        if (track_particle(index, track) == particle) best = track;
    return best;
}

static bool gather(Diagnosis *diagnosis, const HistoryIndex *index) {
    const uint32_t particle = diagnosis->subject.particle;
    bool ok = diagnosis->track == TPC_NONE || numbers_add(&diagnosis->tracks, diagnosis->track);
    for (uint32_t track = 0; ok && particle != TPC_NONE && track < index->tracks->count; track++)
        if (track_particle(index, track) == particle) ok = numbers_add(&diagnosis->tracks, track);
    for (uint32_t sector_track = 0; ok && sector_track < index->sector_tracks->count; sector_track++)
        if (numbers_find(diagnosis->tracks, final_track_of(index, sector_track)) >= 0 ||
            (particle != TPC_NONE && sector_track_particle(index, sector_track) == particle))
            ok = numbers_add(&diagnosis->sector_tracks, sector_track);
    for (uint32_t i = 0; ok && i < index->result->history.pair_count; i++)
        if (numbers_find(diagnosis->sector_tracks, pair_sector_track(index, pair_at(index, i), 0)) >= 0 ||
            numbers_find(diagnosis->sector_tracks, pair_sector_track(index, pair_at(index, i), 1)) >= 0)
            ok = numbers_add(&diagnosis->pairs, i);
    if (ok && diagnosis->pairs.count)
        qsort_r(diagnosis->pairs.items, diagnosis->pairs.count, sizeof(uint32_t), by_interest, (void *)index);
    return ok;
}

/* Of the wrong acceptances within the particle's tracks, or of the wrong refusals between them, the most telling.
 * The diagnosis's own pairs do not suffice: its subject may be one track of several. */
static const TpcMergePair *culprit(const Diagnosis *diagnosis, const HistoryIndex *index, bool accepted) {
    uint32_t best = TPC_NONE;
    for (uint32_t i = 0; i < index->result->history.pair_count; i++) {
        const TpcMergePair *pair = pair_at(index, i);
        bool concerned = (pair->verdict == TPC_MERGE_ACCEPTED) == accepted;
        for (int end = 0; concerned && end < 2; end++)
            concerned = track_particle(index, final_track_of(index, pair_sector_track(index, pair, end))) ==
                        diagnosis->particle;
        if (concerned && pair_misjudged(index, pair) && (best == TPC_NONE || by_interest(&i, &best, (void *)index) < 0))
            best = i;
    }
    return best == TPC_NONE ? NULL : pair_at(index, best);
}

static uint32_t number_of(const HistoryIndex *index, const TpcMergePair *pair) {
    return (uint32_t)(pair - index->result->history.pairs);
}

static TpcObstacles why_apart(const HistoryIndex *index, uint32_t particle) {
    enum { MOST_LEGS = 512 };
    const TpcHistory *history = &index->result->history;
    uint32_t legs[MOST_LEGS], count = 0;
    for (uint32_t leg = 0; leg < history->collected.count && count < MOST_LEGS; leg++) {
        const uint32_t track = history->track_of[leg];
        if (track_particle(index, track) == particle && index->match.tracks[track].kind <= QA_TRACK_CLONE)
            legs[count++] = leg;
    }
    return tpc_obstacles(history, legs, count);
}

static String split_finding(Diagnosis *diagnosis, const HistoryIndex *index) {
    const TpcHistory *history = &index->result->history;
    const String head = string_format("Split into %u tracks.", index->match.particles[diagnosis->particle].good_tracks);
    if (result_lacks_history(index->result)) return head;
    diagnosis->obstacles = why_apart(index, diagnosis->particle);
    if (diagnosis->obstacles.count) {
        diagnosis->cause = decisive_obstacle(&diagnosis->obstacles);
        return string_format("%s %s", head.text, obstacle_sentences(index, &diagnosis->obstacles).text);
    }
    const TpcMergePair *pair = culprit(diagnosis, index, false);
    if (!pair) return head;
    const TpcCause cause = diagnosis->cause = tpc_why_refused(history, number_of(index, pair));
    return string_format("%s The merge of %s %s was refused: %s. %s", head.text, pair_phrase(index, pair).text,
                         MERGE_KIND_NAMES[pair->kind], verdict_phrase(pair).text, culprit_phrase(index, &cause).text);
}

static String trackless_finding(Diagnosis *diagnosis, const HistoryIndex *index) {
    const char *state =
        index->particle_faults[diagnosis->particle] & FAULT_LOST ? "Lost" : "Not findable, and not found";
    const bool has_history = !result_lacks_history(index->result);
    if (diagnosis->track != TPC_NONE) {
        diagnosis->cause = cause_from_truth(has_history ? "rebuild" : NULL, "its track has too many wrong hits");
        return string_format("%s: track %u follows it, but is only %u%% pure.", state, diagnosis->track,
                             purity_percent(&index->match.tracks[diagnosis->track]));
    }
    if (!has_history) return string_format("%s: no track follows it.", state);
    const uint32_t sector_track = own_sector_track(index, diagnosis->particle),
                   track = final_track_of(index, sector_track);
    if (sector_track == TPC_NONE)
        return string_format("%s: %s", state, unfollowed_story(index, diagnosis->particle, &diagnosis->cause).text);
    if (track == TPC_NONE) {
        diagnosis->cause = sector_track_removal(index, sector_track);
        return string_format("%s: sector track %u follows it, but was removed: %s", state, sector_track,
                             cause_sentences(index, &diagnosis->cause).text);
    }
    if (index->match.tracks[track].kind == QA_TRACK_SHORT) {
        diagnosis->cause = cause_from_truth("rebuild", "its track is too short to count");
        return string_format("%s: sector track %u follows it, but its track %u is too short to count, with %u hits.",
                             state, sector_track, track, index->match.tracks[track].hits);
    }
    diagnosis->cause = cause_from_truth("rebuild", "its sector track went into a track of another particle");
    return string_format("%s: sector track %u follows it, but went into track %u of another particle.", state,
                         sector_track, track);
}

/* The rebuild has repaired a wrong merge if it dropped nine in ten of the foreign sector track's wrong hits, and
 * left a good track. */
static String repair_phrase(const HistoryIndex *index, const TpcMergePair *pair, uint32_t particle) {
    const uint32_t first = pair_sector_track(index, pair, 0);
    const uint32_t foreign =
        sector_track_particle(index, first) == particle ? pair_sector_track(index, pair, 1) : first;
    const uint32_t track = final_track_of(index, foreign);
    const Numbers hits = hits_of(index->sector_tracks, foreign), listed = hits_of(index->tracks, track);
    uint32_t wrong = 0, kept = 0;
    for (uint32_t i = 0; i < hits.count; i++) {
        if (qa_find_label(&index->census, hits.items[i], particle) != TPC_NONE) continue;
        const int place = numbers_find(listed, hits.items[i]);
        wrong++;
        kept += place >= 0 && (index->tracks->hit_state[index->tracks->hit_offset[track] + place] & TPC_HIT_ON_TRACK);
    }
    const QaTrackMatch *match = &index->match.tracks[track];
    const char *deed = match->kind == QA_TRACK_FAKE ? "left a fake"
                       : 10 * kept <= wrong         ? "repaired it"
                                                    : "left a good track";
    return string_format(
        "The rebuild %s: track %u keeps %u of the %u wrong hits that the merge brought, and is %u%% pure.", deed, track,
        kept, wrong, purity_percent(match));
}

static String mismerged_finding(Diagnosis *diagnosis, const HistoryIndex *index, const TpcMergePair *pair) {
    const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS;
    diagnosis->cause = cause_from_truth(legs ? "loopers" : "merge", "sector tracks of two particles were joined");
    diagnosis->cause.pair = number_of(index, pair);
    return string_format("Wrongly merged. The %s, of %s, were joined %s: %s. %s", pair_phrase(index, pair).text,
                         pair_truth_phrase(index, pair).text, MERGE_KIND_NAMES[pair->kind], verdict_phrase(pair).text,
                         legs ? "Legs are joined after the rebuild, which cannot repair that."
                              : repair_phrase(index, pair, diagnosis->particle).text);
}

/* A particle may have several faults. A wrong merge is told first, unless only others are `asked` for. */
static String finding(Diagnosis *diagnosis, const HistoryIndex *index, unsigned asked) {
    const QaParticleMatch *match = &index->match.particles[diagnosis->particle];
    const unsigned faults = index->particle_faults[diagnosis->particle];
    const TpcMergePair *pair =
        faults & FAULT_MISMERGED && asked != FAULT_SPLIT ? culprit(diagnosis, index, true) : NULL;
    if (pair) return mismerged_finding(diagnosis, index, pair);
    if (match->good_tracks > 1) return split_finding(diagnosis, index);
    if (!match->good_tracks) return trackless_finding(diagnosis, index);
    return string_format("Found: track %u has %u of the particle's %u clusters.", match->best_track,
                         index->match.tracks[match->best_track].right_hits,
                         index->census.particles[diagnosis->particle].clusters);
}

static bool put_pair_first(Diagnosis *diagnosis, uint32_t named) {
    Numbers *pairs = &diagnosis->pairs;
    if (named == TPC_NONE) return true;
    if (!numbers_add(pairs, named)) return false;
    for (int at = numbers_find(*pairs, named); at > 0; at--) pairs->items[at] = pairs->items[at - 1];
    pairs->items[0] = named;
    return true;
}

bool subject_check_truth(const HistoryIndex *index, TpcError *error) {
    return index->has_truth ||
           tpc_fail(error, TPC_BAD_INPUT, "event %d has no truth, so it has no particles", index->event->index);
}

bool subject_check(const HistoryIndex *index, Subject subject, TpcError *error) {
    const int event = index->event->index;
    if (subject.track != TPC_NONE && subject.track >= index->tracks->count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no track %u: event %d has %" PRIu64 ", numbered from 0",
                        subject.track, event, index->tracks->count);
    if (subject.particle != TPC_NONE && !subject_check_truth(index, error)) return false;
    if (subject.particle != TPC_NONE && subject.particle >= index->particle_count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no particle %u: event %d has %u, numbered from 0",
                        subject.particle, event, index->particle_count);
    return true;
}

Diagnosis no_diagnosis(void) {
    return (Diagnosis){
        .subject = NO_SUBJECT, .track = TPC_NONE, .particle = TPC_NONE, .cause = cause_from_truth(NULL, NULL)};
}

static bool fail_for_memory(Diagnosis *diagnosis, TpcError *error) {
    diagnosis_free(diagnosis);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to gather a track's history");
}

bool diagnosis_of_fault(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, unsigned faults,
                        TpcError *error) {
    *diagnosis = no_diagnosis();
    if (!subject_check(index, subject, error)) return false;
    if (subject.track == TPC_NONE && subject.particle == TPC_NONE) return true;
    if (subject.particle != TPC_NONE) subject.particle = index->census.particles[subject.particle].counts_as;
    diagnosis->subject = subject;
    diagnosis->track = subject.track != TPC_NONE ? subject.track : first_track(index, subject.particle);
    diagnosis->particle = subject.particle != TPC_NONE ? subject.particle : track_particle(index, subject.track);
    const bool gathered = gather(diagnosis, index);
    if (gathered && diagnosis->particle != TPC_NONE) diagnosis->finding = finding(diagnosis, index, faults);
    return (gathered && put_pair_first(diagnosis, diagnosis->cause.pair)) || fail_for_memory(diagnosis, error);
}

bool diagnosis_compile(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, TpcError *error) {
    return diagnosis_of_fault(diagnosis, index, subject, 0, error);
}

bool diagnosis_widen(Diagnosis *diagnosis, const HistoryIndex *index, Numbers tracks, uint32_t pair, TpcError *error) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < tracks.count; i++) ok = numbers_add(&diagnosis->tracks, tracks.items[i]);
    return (ok && gather(diagnosis, index) &&
            put_pair_first(diagnosis, pair == TPC_NONE ? diagnosis->cause.pair : pair)) ||
           fail_for_memory(diagnosis, error);
}

void diagnosis_free(Diagnosis *diagnosis) {
    free(diagnosis->tracks.items);
    free(diagnosis->sector_tracks.items);
    free(diagnosis->pairs.items);
    free(diagnosis->earlier_tracks.items);
    *diagnosis = no_diagnosis();
}
