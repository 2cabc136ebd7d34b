/* Most tracks follow one particle so plainly that it is enough to guess it and count its hits. The hits of the others
 * vote. Tracks are taken tile by tile, so that the labels which they need are mostly in the cache. */
#include "qa/match.h"

#include <stdlib.h>

#include "io/input.h"
#include "qa/spans.h"

enum { STRICT_MIN_HITS = 8, MIN_PURITY_PERCENT = 90, CACHE_LINE = 64 };

static QaSpan hits_of(const TpcTracks *tracks, uint64_t track) {
    return (QaSpan){tracks->hit_offset[track], tracks->hit_offset[track + 1]};
}

/* ---- one track ---- */

static uint32_t first_label(const Truth *truth, uint32_t cluster) {
    const uint32_t *start = &truth->label_start[cluster];
    return start[0] < start[1] ? truth->labels[start[0]] : TPC_NONE;
}

/* The label on which two of three hits agree, if there is one. */
static uint32_t guess_label(const Truth *truth, const TpcTracks *tracks, QaSpan hits) {
    if (hits.first == hits.end) return TPC_NONE;
    uint32_t labels[3];
    for (uint64_t i = 0; i < 3; i++)
        labels[i] = first_label(truth, tracks->hit_cluster[hits.first + (hits.end - hits.first) * (i + 1) / 4]);
    return labels[0] == labels[2] ? labels[0] : labels[1];
}

typedef struct {
    uint32_t hits, right_hits; /* of those on the track */
    uint64_t labels;           /* that these hits have in all */
} Count;

/* Compares the hits with a particle, and notes the outcome for each in `verdicts`, unless that is NULL. Noise has no
 * particle, so for TPC_NONE only `hits` has a meaning. */
static inline Count count_hits(const QaCensus *census, const TpcTracks *tracks, QaSpan hits, uint32_t particle,
                               uint8_t *verdicts) {
    const Truth truth = census->event->truth;
    const uint32_t *clusters = tracks->hit_cluster;
    const uint8_t *states = tracks->hit_state;
    const bool decayed =
        census->muons_folded && particle != TPC_NONE && census->particles[particle + 1].counts_as == particle;
    const uint32_t muon = particle + decayed; /* the other label that counts as it */
    Count count = {0};
    for (uint64_t hit = hits.first; hit < hits.end; hit++) {
        const uint32_t first = truth.label_start[clusters[hit]], end = truth.label_start[clusters[hit] + 1];
        uint32_t label = first;
        while (label < end && truth.labels[label] != particle && truth.labels[label] != muon) label++;
        if (verdicts)
            verdicts[hit] = label == end ? 0 : QA_HIT_RIGHT | (label == first || !truth.wide_labels ? QA_HIT_OWN : 0);
        if (!(states[hit] & TPC_HIT_ON_TRACK)) continue;
        count.hits++;
        count.right_hits += label < end;
        count.labels += end - first;
    }
    return count;
}

/* The particle with most hits; ties go to the lowest number. `votes` has an entry per particle, all zero before and
 * after. */
static uint32_t vote(const QaCensus *census, const TpcTracks *tracks, QaSpan hits, uint32_t *votes) {
    const uint32_t *label_start = census->event->truth.label_start;
    uint32_t winner = TPC_NONE, most = 0;
    for (int counting = 1; counting >= 0; counting--)
        for (uint64_t hit = hits.first; hit < hits.end; hit++) {
            if (!(tracks->hit_state[hit] & TPC_HIT_ON_TRACK)) continue;
            const uint32_t cluster = tracks->hit_cluster[hit];
            for (uint32_t label = label_start[cluster]; label < label_start[cluster + 1]; label++) {
                const uint32_t particle = qa_label_particle(census, cluster, label);
                if (particle == TPC_NONE) continue;
                const uint32_t count = votes[particle] = counting ? votes[particle] + 1 : 0;
                if (count > most || (count == most && particle < winner)) winner = particle, most = count;
            }
        }
    return winner;
}

/* The rows of the particle's own clusters in which the track has a right hit. */
static QaRows find_right_rows(const QaCensus *census, const TpcTracks *tracks, QaSpan hits, uint32_t particle,
                              const uint8_t *verdicts) {
    QaRows rows = {0};
    int plane = 0;
    for (uint64_t hit = hits.first; hit < hits.end; hit++) {
        if (!(tracks->hit_state[hit] & TPC_HIT_ON_TRACK) || !verdicts[hit]) continue;
        plane = qa_plane_of(&census->event->tpc, tracks->hit_cluster[hit], plane);
        qa_add_row(&rows, (unsigned)plane % TPC_ROWS);
    }
    for (size_t i = 0; i < sizeof rows.bits / sizeof *rows.bits; i++)
        rows.bits[i] &= census->particles[particle].rows.bits[i];
    return rows;
}

static QaTrackMatch match_track(const QaCensus *census, const TpcTracks *tracks, QaSpan hits, uint32_t guess,
                                uint32_t *votes, uint8_t *verdicts) {
    uint32_t particle = census->muons_folded && guess != TPC_NONE ? census->particles[guess].counts_as : guess;
    Count count = count_hits(census, tracks, hits, particle, verdicts);
    if (count.hits < (census->rules == QA_RULES_STRICT ? STRICT_MIN_HITS : 1))
        return (QaTrackMatch){.particle = TPC_NONE, .hits = count.hits, .kind = QA_TRACK_SHORT};
    /* With over half of all labels, a particle has more hits than any other. */
    if (particle == TPC_NONE || 2 * (uint64_t)count.right_hits <= count.labels) {
        particle = vote(census, tracks, hits, votes);
        if (particle == TPC_NONE)
            return (QaTrackMatch){.particle = TPC_NONE, .hits = count.hits, .kind = QA_TRACK_FAKE};
        count = count_hits(census, tracks, hits, particle, verdicts);
    }
    const QaRows rows = verdicts ? find_right_rows(census, tracks, hits, particle, verdicts) : (QaRows){0};
    const bool pure = 100 * (uint64_t)count.right_hits >= MIN_PURITY_PERCENT * (uint64_t)count.hits;
    return (QaTrackMatch){.particle = particle,
                          .hits = count.hits,
                          .right_hits = count.right_hits,
                          .right_rows = verdicts ? qa_count_rows(&rows) : 0,
                          .right_inner_rows = verdicts ? qa_count_inner_rows(&rows) : 0,
                          .purity = (float)count.right_hits / (float)count.hits,
                          .kind = pure ? QA_TRACK_CLONE : QA_TRACK_FAKE}; /* until choose_best_tracks */
}

/* ---- all tracks ---- */

/* The matches of one track set that are made together, each with its census. */
typedef struct {
    QaMatch *matches;
    const QaCensus *censuses;
    int count;
    const TpcTracks *tracks;
    QaTiles tiles;
    uint32_t *tile_of, *order; /* of the tracks */
} Matching;

static bool find_tiles(void *context, QaSpan tracks) {
    const Matching *matching = context;
    for (uint64_t track = tracks.first; track < tracks.end; track++) {
        const QaSpan hits = hits_of(matching->tracks, track);
        matching->tile_of[track] =
            hits.first < hits.end ? matching->tracks->hit_cluster[(hits.first + hits.end) / 2] : TPC_NONE;
    }
    /* In a loop of their own, the reads above wait for memory together. */
    for (uint32_t *tile = matching->tile_of + tracks.first; tile < matching->tile_of + tracks.end; tile++)
        *tile = *tile == TPC_NONE ? 0 : qa_tile_near(&matching->tiles, *tile);
    return true;
}

static bool order_by_tile(const Matching *matching) {
    uint32_t *next = calloc(matching->tiles.count + 1, sizeof *next);
    if (!next) return false;
    for (uint32_t track = 0; track < matching->tracks->count; track++) next[matching->tile_of[track] + 1]++;
    for (uint32_t tile = 0; tile < matching->tiles.count; tile++) next[tile + 1] += next[tile];
    for (uint32_t track = 0; track < matching->tracks->count; track++)
        matching->order[next[matching->tile_of[track]]++] = track;
    free(next);
    return true;
}

/* Each track to come has one more step of the way to its labels fetched. */
static inline __attribute__((always_inline)) void look_ahead(const Matching *matching, uint64_t place) {
    const TpcTracks *tracks = matching->tracks;
    if (place + 3 >= tracks->count) return;
    __builtin_prefetch(&tracks->hit_offset[matching->order[place + 3]]);
    const QaSpan later = hits_of(tracks, matching->order[place + 2]),
                 next = hits_of(tracks, matching->order[place + 1]);
    for (uint64_t hit = later.first; hit < later.end; hit += CACHE_LINE / sizeof *tracks->hit_cluster) {
        __builtin_prefetch(&tracks->hit_cluster[hit]);
        __builtin_prefetch(&tracks->hit_state[hit]);
    }
    const Truth *truth = &matching->censuses->event->truth;
    for (uint64_t hit = next.first; hit < next.end; hit++)
        __builtin_prefetch(&truth->labels[truth->label_start[tracks->hit_cluster[hit]]]);
}

static bool match_tracks(void *context, QaSpan places) {
    const Matching *matching = context;
    const Truth *truth = &matching->censuses->event->truth;
    uint32_t *votes = calloc((size_t)truth->particle_count + 1, sizeof *votes);
    if (!votes) return false;
    for (uint64_t place = places.first; place < places.end; place++) {
        look_ahead(matching, place);
        const uint32_t track = matching->order[place];
        const QaSpan hits = hits_of(matching->tracks, track);
        uint32_t guess = guess_label(truth, matching->tracks, hits);
        if (matching->count > 1 && guess != TPC_NONE) /* the strict rules will need its record */
            __builtin_prefetch(&matching->censuses[QA_RULES_STRICT].particles[guess].counts_as);
        for (int i = 0; i < matching->count; i++) {
            const QaMatch *match = &matching->matches[i];
            match->tracks[track] =
                match_track(&matching->censuses[i], matching->tracks, hits, guess, votes, match->hits);
            guess = match->tracks[track].particle;
        }
    }
    free(votes);
    return true;
}

static bool is_better(const QaCensus *census, const QaTrackMatch *track, const QaTrackMatch *best) {
    if (census->rules == QA_RULES_STRICT) return track->right_rows > best->right_rows;
    return track->right_hits > best->right_hits;
}

static void choose_best_tracks(QaMatch *match, const QaCensus *census, uint64_t track_count) {
    const uint32_t particle_count = census->event->truth.particle_count;
    for (uint32_t i = 0; i < particle_count; i++) match->particles[i].best_track = TPC_NONE;
    for (uint32_t i = 0; i < track_count; i++) {
        const QaTrackMatch *track = &match->tracks[i];
        if (track->particle == TPC_NONE) continue;
        QaParticleMatch *particle = &match->particles[track->particle];
        particle->right_hits += track->right_hits;
        if (track->kind == QA_TRACK_FAKE)
            particle->fake_tracks++;
        else if (particle->good_tracks++ == 0 || is_better(census, track, &match->tracks[particle->best_track]))
            particle->best_track = i;
    }
    for (uint32_t i = 0; i < particle_count; i++) {
        QaParticleMatch *particle = &match->particles[i];
        if (particle->good_tracks) match->tracks[particle->best_track].kind = QA_TRACK_GOOD;
        particle->lost = census->particles[i].findable && !particle->good_tracks;
    }
}

static bool choose_in_matches(void *context, QaSpan matches) {
    const Matching *matching = context;
    for (uint64_t i = matches.first; i < matches.end; i++)
        choose_best_tracks(&matching->matches[i], &matching->censuses[i], matching->tracks->count);
    return true;
}

static bool allocate_match(QaMatch *match, const QaCensus *census, const TpcTracks *tracks, TpcError *error) {
    static const char what[] = "the match with truth";
    const bool strict = census->rules == QA_RULES_STRICT;
    match->tracks = allocate_array(tracks->count, sizeof *match->tracks, what, error);
    match->particles =
        allocate_array(census->event->truth.particle_count + 1ULL, sizeof *match->particles, what, error);
    match->hits = strict ? allocate_array(tracks->hit_count, sizeof *match->hits, what, error) : NULL;
    return match->tracks && match->particles && (match->hits || !strict);
}

static bool make_matches(QaMatch *matches, const QaCensus *censuses, int count, const TpcTracks *tracks,
                         TpcError *error) {
    const int threads = censuses->threads;
    uint32_t *lists = allocate_array(tracks->count, 2 * sizeof *lists, "the order of the tracks", error);
    bool ok = lists;
    for (int i = 0; i < count; i++) ok = allocate_match(&matches[i], &censuses[i], tracks, error) && ok;
    Matching matching = {
        matches, censuses, count, tracks, qa_tiles(&censuses->event->tpc), lists, ok ? lists + tracks->count : NULL};
    ok = ok && qa_in_spans(threads, tracks->count, find_tiles, &matching) && order_by_tile(&matching) &&
         qa_in_spans(threads, tracks->count, match_tracks, &matching) &&
         qa_in_spans(threads, (uint64_t)count, choose_in_matches, &matching);
    free(lists);
    if (ok) return true;
    for (int i = 0; i < count; i++) qa_match_free(&matches[i]);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to match tracks with truth");
}

bool qa_match(QaMatch *match, const QaCensus *census, const TpcTracks *tracks, TpcError *error) {
    return make_matches(match, census, 1, tracks, error);
}

bool qa_match_by_all_rules(QaMatch matches[QA_RULE_SETS], const QaCensus censuses[QA_RULE_SETS],
                           const TpcTracks *tracks, TpcError *error) {
    return make_matches(matches, censuses, QA_RULE_SETS, tracks, error);
}

void qa_match_free(QaMatch *match) {
    free(match->tracks);
    free(match->particles);
    free(match->hits);
    *match = (QaMatch){0};
}
