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

bool pair_misjudged(const Inquiry *inquiry, const TpcMergePair *pair) {
    const uint32_t first = pair_piece(inquiry, pair, 0), second = pair_piece(inquiry, pair, 1);
    const uint32_t a = piece_particle(inquiry, first), b = piece_particle(inquiry, second);
    if (a == TPC_NONE || b == TPC_NONE) return false;
    if (pair->verdict == TPC_MERGE_ACCEPTED) return a != b;
    return a == b && piece_track(inquiry, first) != piece_track(inquiry, second);
}

Phrase pair_truth_phrase(const Inquiry *inquiry, const TpcMergePair *pair) {
    const uint32_t a = piece_particle(inquiry, pair_piece(inquiry, pair, 0));
    const uint32_t b = piece_particle(inquiry, pair_piece(inquiry, pair, 1));
    if (a == TPC_NONE || b == TPC_NONE) return (Phrase){""};
    return a == b ? phrase("same particle") : phrase("particles %u and %u", a, b);
}

static const TpcMergePair *pair_at(const Inquiry *inquiry, uint32_t index) {
    return &inquiry->result->history.pairs[index];
}

static int by_interest(const void *left, const void *right, void *inquiry) {
    static const int RANK[] = {
        [TPC_MERGE_ACCEPTED] = 0, [TPC_MERGE_OUTBID] = 1, [TPC_MERGE_CUT_CHI2] = 2, [TPC_MERGE_UNREACHABLE] = 3};
    const TpcMergePair *a = pair_at(inquiry, *(const uint32_t *)left), *b = pair_at(inquiry, *(const uint32_t *)right);
    const int misjudged = pair_misjudged(inquiry, b) - pair_misjudged(inquiry, a);
    if (misjudged) return misjudged;
    if (a->verdict != b->verdict) return RANK[a->verdict] - RANK[b->verdict];
    if (a->chi2 < b->chi2 || a->chi2 > b->chi2) return a->chi2 < b->chi2 ? -1 : 1;
    return (a > b) - (a < b);
}

static uint32_t first_track(const Inquiry *inquiry, uint32_t particle) {
    uint32_t best = inquiry->match.particles[particle].best_track;
    for (uint32_t track = 0; best == TPC_NONE && track < inquiry->tracks->count; track++)
        if (track_particle(inquiry, track) == particle) best = track;
    return best;
}

static bool gather(Dossier *dossier, const Inquiry *inquiry) {
    const uint32_t particle = dossier->subject.particle;
    bool ok = dossier->track == TPC_NONE || append(&dossier->tracks, dossier->track);
    for (uint32_t track = 0; ok && particle != TPC_NONE && track < inquiry->tracks->count; track++)
        if (track != dossier->track && track_particle(inquiry, track) == particle) ok = append(&dossier->tracks, track);
    for (uint32_t piece = 0; ok && piece < inquiry->pieces->count; piece++)
        if (numbers_find(dossier->tracks, piece_track(inquiry, piece)) >= 0 ||
            (particle != TPC_NONE && piece_particle(inquiry, piece) == particle))
            ok = append(&dossier->pieces, piece);
    for (uint32_t i = 0; ok && i < inquiry->result->history.pair_count; i++)
        if (numbers_find(dossier->pieces, pair_piece(inquiry, pair_at(inquiry, i), 0)) >= 0 ||
            numbers_find(dossier->pieces, pair_piece(inquiry, pair_at(inquiry, i), 1)) >= 0)
            ok = append(&dossier->pairs, i);
    if (ok && dossier->pairs.count)
        qsort_r(dossier->pairs.items, dossier->pairs.count, sizeof(uint32_t), by_interest, (void *)inquiry);
    return ok;
}

/* Of the wrong acceptances within the particle's tracks, or of the wrong refusals between them, the most telling.
 * The dossier's own pairs do not suffice: its subject may be one track of several. */
static const TpcMergePair *culprit(const Dossier *dossier, const Inquiry *inquiry, bool accepted) {
    uint32_t best = TPC_NONE;
    for (uint32_t i = 0; i < inquiry->result->history.pair_count; i++) {
        const TpcMergePair *pair = pair_at(inquiry, i);
        bool concerned = (pair->verdict == TPC_MERGE_ACCEPTED) == accepted;
        for (int end = 0; concerned && end < 2; end++)
            concerned =
                track_particle(inquiry, piece_track(inquiry, pair_piece(inquiry, pair, end))) == dossier->particle;
        if (concerned && pair_misjudged(inquiry, pair) &&
            (best == TPC_NONE || by_interest(&i, &best, (void *)inquiry) < 0))
            best = i;
    }
    return best == TPC_NONE ? NULL : pair_at(inquiry, best);
}

/* Of the particle's good tracks other than its best, the longest. */
static uint32_t second_track(const Inquiry *inquiry, uint32_t particle) {
    const QaTrackMatch *matches = inquiry->match.tracks;
    uint32_t second = TPC_NONE;
    for (uint32_t track = 0; track < inquiry->tracks->count; track++)
        if (matches[track].particle == particle && matches[track].kind == QA_TRACK_CLONE &&
            (second == TPC_NONE || matches[track].hits > matches[second].hits))
            second = track;
    return second;
}

/* What can be seen of two tracks of one particle that the merger never paired. */
static Phrase distance_phrase(const Inquiry *inquiry, uint32_t particle, const uint32_t tracks[2]) {
    if (particle_loops(inquiry, particle))
        return phrase("the particle loops, and the merger saw no turn at which they meet");
    const RowRange a = row_range(inquiry, hits_of(inquiry->tracks, tracks[0])),
                   b = row_range(inquiry, hits_of(inquiry->tracks, tracks[1]));
    const int gap = (a.first > b.first ? a.first : b.first) - (a.last < b.last ? a.last : b.last) - 1;
    return phrase("they span rows %d–%d and %d–%d, with %d %s", a.first, a.last, b.first, b.last, abs(gap),
                  gap < 0 ? "in common" : "between them");
}

static Phrase split_finding(const Dossier *dossier, const Inquiry *inquiry) {
    const QaParticleMatch *match = &inquiry->match.particles[dossier->particle];
    const TpcMergePair *pair = culprit(dossier, inquiry, false);
    if (pair)
        return phrase("Split into %u tracks. The merge of %s %s was refused: %s.", match->good_tracks,
                      pair_phrase(inquiry, pair).text, MERGE_KIND_NAMES[pair->kind], verdict_phrase(pair).text);
    const uint32_t tracks[2] = {match->best_track, second_track(inquiry, dossier->particle)};
    return phrase("Split into %u tracks. Tracks %u and %u were never a candidate pair: %s.", match->good_tracks,
                  tracks[0], tracks[1], distance_phrase(inquiry, dossier->particle, tracks).text);
}

static Phrase trackless_finding(const Dossier *dossier, const Inquiry *inquiry) {
    const char *state =
        inquiry->particle_faults[dossier->particle] & FAULT_LOST ? "Lost" : "Not findable, and not found";
    if (dossier->track != TPC_NONE)
        return phrase("%s: track %u follows it, but is only %.0f%% pure.", state, dossier->track,
                      100 * inquiry->match.tracks[dossier->track].purity);
    if (!dossier->pieces.count) return phrase("%s: no sector track follows it.", state);
    const uint32_t piece = dossier->pieces.items[0], track = piece_track(inquiry, piece);
    if (track == TPC_NONE) return phrase("%s: sector track %u follows it, but was removed.", state, piece);
    return phrase("%s: sector track %u follows it, but went into track %u of another particle.", state, piece, track);
}

static Phrase finding(const Dossier *dossier, const Inquiry *inquiry) {
    const QaParticleMatch *match = &inquiry->match.particles[dossier->particle];
    const TpcMergePair *pair = culprit(dossier, inquiry, true);
    if (pair && inquiry->particle_faults[dossier->particle] & FAULT_MISMERGED)
        return phrase("Wrongly merged. The %s, of %s, were joined %s: %s.", pair_phrase(inquiry, pair).text,
                      pair_truth_phrase(inquiry, pair).text, MERGE_KIND_NAMES[pair->kind], verdict_phrase(pair).text);
    if (match->good_tracks > 1) return split_finding(dossier, inquiry);
    if (!match->good_tracks) return trackless_finding(dossier, inquiry);
    return phrase("Found: track %u has %u of the particle's %u clusters.", match->best_track,
                  inquiry->match.tracks[match->best_track].right_hits,
                  inquiry->census.particles[dossier->particle].clusters);
}

bool subject_check(const Inquiry *inquiry, Subject subject, TpcError *error) {
    const int event = inquiry->event->index;
    if (subject.track != TPC_NONE && subject.track >= inquiry->tracks->count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no track %u: event %d has %" PRIu64 ", numbered from 0",
                        subject.track, event, inquiry->tracks->count);
    if (subject.particle != TPC_NONE && !inquiry->has_truth)
        return tpc_fail(error, TPC_BAD_INPUT, "event %d has no truth, so it has no particles", event);
    if (subject.particle != TPC_NONE && subject.particle >= inquiry->particle_count)
        return tpc_fail(error, TPC_BAD_INPUT, "there is no particle %u: event %d has %u, numbered from 0",
                        subject.particle, event, inquiry->particle_count);
    return true;
}

bool dossier_compile(Dossier *dossier, const Inquiry *inquiry, Subject subject, TpcError *error) {
    *dossier = (Dossier){.subject = NO_SUBJECT, .track = TPC_NONE, .particle = TPC_NONE};
    if (!subject_check(inquiry, subject, error)) return false;
    if (subject.track == TPC_NONE && subject.particle == TPC_NONE) return true;
    if (subject.particle != TPC_NONE) subject.particle = inquiry->census.particles[subject.particle].counts_as;
    dossier->subject = subject;
    dossier->track = subject.track != TPC_NONE ? subject.track : first_track(inquiry, subject.particle);
    dossier->particle = subject.particle != TPC_NONE ? subject.particle : track_particle(inquiry, subject.track);
    if (!gather(dossier, inquiry)) {
        dossier_free(dossier);
        return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to gather a track's history");
    }
    if (dossier->particle != TPC_NONE) dossier->finding = finding(dossier, inquiry);
    return true;
}

void dossier_free(Dossier *dossier) {
    free(dossier->tracks.items);
    free(dossier->pieces.items);
    free(dossier->pairs.items);
    *dossier = (Dossier){.subject = NO_SUBJECT, .track = TPC_NONE, .particle = TPC_NONE};
}
