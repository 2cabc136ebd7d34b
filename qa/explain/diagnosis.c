/* Gathers a subject's tracks, pieces and pairs, and names the decision that spoiled it. */
#include "qa/explain/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>

int numbers_find(Numbers numbers, uint32_t number) {
    for (uint32_t i = 0; i < numbers.count; i++)
        if (numbers.items[i] == number) return (int)i;
    return -1;
}

/* The capacity is the next power of two. */
static bool append(Numbers *numbers, uint32_t number) {
    if ((numbers->count & (numbers->count - 1)) == 0) {
        uint32_t *moved = realloc(numbers->items, (2 * (size_t)numbers->count + 1) * sizeof *moved);
        if (!moved) return false;
        numbers->items = moved;
    }
    numbers->items[numbers->count++] = number;
    return true;
}

bool pair_misjudged(const HistoryIndex *index, const TpcMergePair *pair) {
    const uint32_t first = pair_piece(index, pair, 0), second = pair_piece(index, pair, 1);
    const uint32_t a = piece_particle(index, first), b = piece_particle(index, second);
    if (a == TPC_NONE || b == TPC_NONE) return false;
    if (pair->verdict == TPC_MERGE_ACCEPTED) return a != b;
    return a == b && piece_track(index, first) != piece_track(index, second);
}

String pair_truth_phrase(const HistoryIndex *index, const TpcMergePair *pair) {
    const uint32_t a = piece_particle(index, pair_piece(index, pair, 0));
    const uint32_t b = piece_particle(index, pair_piece(index, pair, 1));
    if (a == TPC_NONE || b == TPC_NONE) return (String){""};
    return a == b ? string_format("same particle") : string_format("particles %u and %u", a, b);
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
    bool ok = diagnosis->track == TPC_NONE || append(&diagnosis->tracks, diagnosis->track);
    for (uint32_t track = 0; ok && particle != TPC_NONE && track < index->tracks->count; track++)
        if (track != diagnosis->track && track_particle(index, track) == particle)
            ok = append(&diagnosis->tracks, track);
    for (uint32_t piece = 0; ok && piece < index->pieces->count; piece++)
        if (numbers_find(diagnosis->tracks, piece_track(index, piece)) >= 0 ||
            (particle != TPC_NONE && piece_particle(index, piece) == particle))
            ok = append(&diagnosis->pieces, piece);
    for (uint32_t i = 0; ok && i < index->result->history.pair_count; i++)
        if (numbers_find(diagnosis->pieces, pair_piece(index, pair_at(index, i), 0)) >= 0 ||
            numbers_find(diagnosis->pieces, pair_piece(index, pair_at(index, i), 1)) >= 0)
            ok = append(&diagnosis->pairs, i);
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
            concerned = track_particle(index, piece_track(index, pair_piece(index, pair, end))) == diagnosis->particle;
        if (concerned && pair_misjudged(index, pair) && (best == TPC_NONE || by_interest(&i, &best, (void *)index) < 0))
            best = i;
    }
    return best == TPC_NONE ? NULL : pair_at(index, best);
}

/* Of the particle's good tracks other than its best, the longest. */
static uint32_t second_track(const HistoryIndex *index, uint32_t particle) {
    const QaTrackMatch *matches = index->match.tracks;
    uint32_t second = TPC_NONE;
    for (uint32_t track = 0; track < index->tracks->count; track++)
        if (matches[track].particle == particle && matches[track].kind == QA_TRACK_CLONE &&
            (second == TPC_NONE || matches[track].hits > matches[second].hits))
            second = track;
    return second;
}

/* What can be seen of two tracks of one particle that the merger never paired. */
static String distance_phrase(const HistoryIndex *index, uint32_t particle, const uint32_t tracks[2]) {
    if (particle_loops(index, particle))
        return string_format("the particle loops, and the merger saw no turn at which they meet");
    const RowRange a = row_range(index, hits_of(index->tracks, tracks[0])),
                   b = row_range(index, hits_of(index->tracks, tracks[1]));
    const int gap = (a.first > b.first ? a.first : b.first) - (a.last < b.last ? a.last : b.last) - 1;
    return string_format("they span rows %d–%d and %d–%d, with %d %s", a.first, a.last, b.first, b.last, abs(gap),
                         gap < 0 ? "in common" : "between them");
}

static String split_finding(const Diagnosis *diagnosis, const HistoryIndex *index) {
    const QaParticleMatch *match = &index->match.particles[diagnosis->particle];
    const TpcMergePair *pair = culprit(diagnosis, index, false);
    if (pair)
        return string_format("Split into %u tracks. The merge of %s %s was refused: %s.", match->good_tracks,
                             pair_phrase(index, pair).text, MERGE_KIND_NAMES[pair->kind], verdict_phrase(pair).text);
    const uint32_t tracks[2] = {match->best_track, second_track(index, diagnosis->particle)};
    return string_format("Split into %u tracks. Tracks %u and %u were never a candidate pair: %s.", match->good_tracks,
                         tracks[0], tracks[1], distance_phrase(index, diagnosis->particle, tracks).text);
}

static String trackless_finding(const Diagnosis *diagnosis, const HistoryIndex *index) {
    const char *state =
        index->particle_faults[diagnosis->particle] & FAULT_LOST ? "Lost" : "Not findable, and not found";
    if (diagnosis->track != TPC_NONE)
        return string_format("%s: track %u follows it, but is only %.0f%% pure.", state, diagnosis->track,
                             100 * index->match.tracks[diagnosis->track].purity);
    if (!diagnosis->pieces.count) return string_format("%s: no sector track follows it.", state);
    const uint32_t piece = diagnosis->pieces.items[0], track = piece_track(index, piece);
    if (track == TPC_NONE) return string_format("%s: sector track %u follows it, but was removed.", state, piece);
    return string_format("%s: sector track %u follows it, but went into track %u of another particle.", state, piece,
                         track);
}

static String finding(const Diagnosis *diagnosis, const HistoryIndex *index) {
    const QaParticleMatch *match = &index->match.particles[diagnosis->particle];
    const TpcMergePair *pair = culprit(diagnosis, index, true);
    if (pair && index->particle_faults[diagnosis->particle] & FAULT_MISMERGED)
        return string_format("Wrongly merged. The %s, of %s, were joined %s: %s.", pair_phrase(index, pair).text,
                             pair_truth_phrase(index, pair).text, MERGE_KIND_NAMES[pair->kind],
                             verdict_phrase(pair).text);
    if (match->good_tracks > 1) return split_finding(diagnosis, index);
    if (!match->good_tracks) return trackless_finding(diagnosis, index);
    return string_format("Found: track %u has %u of the particle's %u clusters.", match->best_track,
                         index->match.tracks[match->best_track].right_hits,
                         index->census.particles[diagnosis->particle].clusters);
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

bool diagnosis_compile(Diagnosis *diagnosis, const HistoryIndex *index, Subject subject, TpcError *error) {
    *diagnosis = (Diagnosis){.subject = NO_SUBJECT, .track = TPC_NONE, .particle = TPC_NONE};
    if (!subject_check(index, subject, error)) return false;
    if (subject.track == TPC_NONE && subject.particle == TPC_NONE) return true;
    if (subject.particle != TPC_NONE) subject.particle = index->census.particles[subject.particle].counts_as;
    diagnosis->subject = subject;
    diagnosis->track = subject.track != TPC_NONE ? subject.track : first_track(index, subject.particle);
    diagnosis->particle = subject.particle != TPC_NONE ? subject.particle : track_particle(index, subject.track);
    if (!gather(diagnosis, index)) {
        diagnosis_free(diagnosis);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to gather a track's history");
    }
    if (diagnosis->particle != TPC_NONE) diagnosis->finding = finding(diagnosis, index);
    return true;
}

void diagnosis_free(Diagnosis *diagnosis) {
    free(diagnosis->tracks.items);
    free(diagnosis->pieces.items);
    free(diagnosis->pairs.items);
    *diagnosis = (Diagnosis){.subject = NO_SUBJECT, .track = TPC_NONE, .particle = TPC_NONE};
}
