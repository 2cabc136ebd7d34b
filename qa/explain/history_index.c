/* Builds the indices of an inquiry, and finds the particles that went wrong. */
#include "qa/explain/history_index.h"

#include <math.h>
#include <stdlib.h>

enum { HINT_STRIDE = 256 };

int cluster_plane(const Inquiry *inquiry, uint32_t cluster) {
    int plane = inquiry->plane_hints[cluster / HINT_STRIDE];
    while (inquiry->event->tpc.plane_start[plane + 1] <= cluster) plane++;
    return plane;
}

Numbers hits_of(const TpcTracks *tracks, uint32_t track) {
    const uint64_t first = tracks->hit_offset[track];
    return (Numbers){tracks->hit_cluster + first, (uint32_t)(tracks->hit_offset[track + 1] - first)};
}

Numbers particle_clusters(const Inquiry *inquiry, uint32_t particle) {
    if (particle == TPC_NONE) return (Numbers){0};
    const uint32_t first = inquiry->cluster_start[particle];
    return (Numbers){inquiry->clusters + first, inquiry->cluster_start[particle + 1] - first};
}

uint32_t cluster_owner(const Inquiry *inquiry, uint32_t cluster) {
    return inquiry->result->cluster_track ? inquiry->result->cluster_track[cluster] : TPC_NONE;
}

uint32_t cluster_particle(const Inquiry *inquiry, uint32_t cluster) {
    const uint32_t *start = inquiry->event->truth.label_start;
    if (!inquiry->has_truth || start[cluster] == start[cluster + 1]) return TPC_NONE;
    return qa_label_particle(&inquiry->census, cluster, start[cluster]);
}

uint32_t track_particle(const Inquiry *inquiry, uint32_t track) {
    return inquiry->has_truth && track != TPC_NONE ? inquiry->match.tracks[track].particle : TPC_NONE;
}

uint32_t piece_particle(const Inquiry *inquiry, uint32_t piece) {
    return inquiry->has_truth && piece != TPC_NONE ? inquiry->piece_match.tracks[piece].particle : TPC_NONE;
}

uint32_t piece_track(const Inquiry *inquiry, uint32_t piece) {
    const TpcHistory *history = &inquiry->result->history;
    const uint32_t collected = piece == TPC_NONE ? TPC_NONE : history->collected_of[piece];
    return collected == TPC_NONE ? TPC_NONE : history->track_of[collected];
}

float track_pt(const TpcTracks *tracks, uint32_t track) {
    return 1 / fmaxf(fabsf(tracks->param[5 * (size_t)track + 4]), 1e-3F);
}

int track_charge(const TpcTracks *tracks, uint32_t track) {
    const bool inward = tracks->flags[track] & TPC_TRACK_INWARD;
    return (tracks->param[5 * (size_t)track + 4] < 0) == inward ? 1 : -1;
}

unsigned track_faults(const Inquiry *inquiry, uint32_t track) {
    if (!inquiry->has_truth) return 0;
    const QaTrackMatch *match = &inquiry->match.tracks[track];
    return (match->kind == QA_TRACK_FAKE ? FAULT_FAKE : 0) | (match->kind == QA_TRACK_CLONE ? FAULT_CLONE : 0) |
           (match->particle == TPC_NONE ? 0 : inquiry->particle_faults[match->particle]);
}

bool particle_loops(const Inquiry *inquiry, uint32_t particle) {
    const Numbers clusters = particle_clusters(inquiry, particle);
    bool crossed[TPC_ROWS] = {0};
    uint32_t rows = 0;
    for (uint32_t i = 0; i < clusters.count; i++) {
        const int row = cluster_plane(inquiry, clusters.items[i]) % TPC_ROWS;
        rows += !crossed[row];
        crossed[row] = true;
    }
    return 4 * (uint64_t)clusters.count > 5 * rows;
}

uint32_t count_suspects(const Inquiry *inquiry, unsigned faults) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < inquiry->suspects.count; i++)
        count += (inquiry->particle_faults[inquiry->suspects.items[i]] & faults) != 0;
    return count;
}

uint32_t pair_piece(const Inquiry *inquiry, const TpcMergePair *pair, int end) {
    const uint32_t number = end ? pair->second : pair->first;
    return pair->kind == TPC_MERGE_LOOPER_LEGS ? inquiry->longest_piece[number] : number;
}

Numbers pair_hits(const Inquiry *inquiry, const TpcMergePair *pair, int end) {
    const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS;
    return hits_of(legs ? &inquiry->result->history.collected : inquiry->pieces, end ? pair->second : pair->first);
}

static bool index_planes(Inquiry *inquiry) {
    const uint32_t count = event_clusters(inquiry->event);
    inquiry->plane_hints = calloc(count / HINT_STRIDE + 1, sizeof *inquiry->plane_hints);
    if (!inquiry->plane_hints) return false;
    uint16_t plane = 0;
    for (uint32_t cluster = 0; cluster < count; cluster += HINT_STRIDE) {
        while (inquiry->event->tpc.plane_start[plane + 1] <= cluster) plane++;
        inquiry->plane_hints[cluster / HINT_STRIDE] = plane;
    }
    return true;
}

static bool index_collected(Inquiry *inquiry) {
    const TpcHistory *history = &inquiry->result->history;
    uint32_t *longest = inquiry->longest_piece = calloc(history->collected.count + 1, sizeof *longest);
    if (!longest) return false;
    for (uint64_t i = 0; i < history->collected.count; i++) longest[i] = TPC_NONE;
    for (uint32_t piece = 0; piece < inquiry->pieces->count; piece++) {
        if (history->collected_of[piece] == TPC_NONE) continue;
        uint32_t *best = &longest[history->collected_of[piece]];
        if (*best == TPC_NONE || hits_of(inquiry->pieces, piece).count > hits_of(inquiry->pieces, *best).count)
            *best = piece;
    }
    return true;
}

static bool index_particles(Inquiry *inquiry) {
    const uint32_t *label_start = inquiry->event->truth.label_start, count = event_clusters(inquiry->event);
    uint32_t *start = inquiry->cluster_start = calloc((size_t)inquiry->particle_count + 2, sizeof *start);
    inquiry->clusters = calloc((size_t)label_start[count] + 1, sizeof *inquiry->clusters);
    if (!start || !inquiry->clusters) return false;
    /* Entry i + 1 starts at particle i's first cluster, and filling moves it on to that of particle i + 1. */
    for (uint32_t i = 0; i < inquiry->particle_count; i++)
        start[i + 2] = start[i + 1] + inquiry->census.particles[i].clusters;
    for (uint32_t cluster = 0; cluster < count; cluster++)
        for (uint32_t label = label_start[cluster]; label < label_start[cluster + 1]; label++) {
            const uint32_t particle = qa_label_particle(&inquiry->census, cluster, label);
            if (particle != TPC_NONE) inquiry->clusters[start[particle + 1]++] = cluster;
        }
    return true;
}

/* A merge is wrong if it joined pure pieces of two particles. The fault goes to the particle of the track. */
static void mark_wrong_merges(Inquiry *inquiry) {
    const TpcHistory *history = &inquiry->result->history;
    for (uint64_t i = 0; i < history->pair_count; i++) {
        if (history->pairs[i].verdict != TPC_MERGE_ACCEPTED) continue;
        const uint32_t first = pair_piece(inquiry, &history->pairs[i], 0);
        const uint32_t second = pair_piece(inquiry, &history->pairs[i], 1);
        const uint32_t track = piece_track(inquiry, first), particle = track_particle(inquiry, track);
        if (particle == TPC_NONE || track != piece_track(inquiry, second)) continue;
        const QaTrackMatch *a = &inquiry->piece_match.tracks[first], *b = &inquiry->piece_match.tracks[second];
        if (a->kind <= QA_TRACK_CLONE && b->kind <= QA_TRACK_CLONE && a->particle != b->particle)
            inquiry->particle_faults[particle] |= FAULT_MISMERGED;
    }
}

static int by_falling_pt(const void *left, const void *right, void *particles) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const float pt_a = ((const QaParticle *)particles)[a].pt, pt_b = ((const QaParticle *)particles)[b].pt;
    return pt_a != pt_b ? (pt_a < pt_b) - (pt_a > pt_b) : (a > b) - (a < b);
}

static bool find_suspects(Inquiry *inquiry) {
    Numbers *suspects = &inquiry->suspects;
    uint8_t *faults = inquiry->particle_faults = calloc((size_t)inquiry->particle_count + 1, 1);
    suspects->items = calloc((size_t)inquiry->particle_count + 1, sizeof *suspects->items);
    if (!faults || !suspects->items) return false;
    mark_wrong_merges(inquiry);
    for (uint32_t i = 0; i < inquiry->particle_count; i++) {
        const QaParticleMatch *match = &inquiry->match.particles[i];
        if (match->lost) faults[i] |= FAULT_LOST;
        if (match->good_tracks > 1 && inquiry->census.particles[i].findable) faults[i] |= FAULT_SPLIT;
        if (faults[i]) suspects->items[suspects->count++] = i;
    }
    qsort_r(suspects->items, suspects->count, sizeof *suspects->items, by_falling_pt, inquiry->census.particles);
    return true;
}

static bool match_truth(Inquiry *inquiry, TpcError *error) {
    inquiry->particle_count = inquiry->event->truth.particle_count;
    return qa_census(&inquiry->census, inquiry->event, QA_RULES_STRICT, 0, error) &&
           qa_match(&inquiry->match, &inquiry->census, inquiry->tracks, error) &&
           qa_match(&inquiry->piece_match, &inquiry->census, inquiry->pieces, error) && index_particles(inquiry) &&
           find_suspects(inquiry);
}

bool inquiry_open(Inquiry *inquiry, const TpcDetector *detector, const Event *event, const TpcResult *result,
                  TpcError *error) {
    *inquiry = (Inquiry){.detector = detector,
                         .event = event,
                         .result = result,
                         .tracks = &result->tracks,
                         .pieces = &result->history.sector_tracks,
                         .has_truth = event->truth.label_start != NULL};
    if (index_planes(inquiry) && index_collected(inquiry) && (!inquiry->has_truth || match_truth(inquiry, error)))
        return true;
    inquiry_close(inquiry);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to index the history of event %d", event->index);
}

void inquiry_close(Inquiry *inquiry) {
    free(inquiry->plane_hints);
    free(inquiry->longest_piece);
    qa_census_free(&inquiry->census);
    qa_match_free(&inquiry->match);
    qa_match_free(&inquiry->piece_match);
    free(inquiry->cluster_start);
    free(inquiry->clusters);
    free(inquiry->particle_faults);
    free(inquiry->suspects.items);
    *inquiry = (Inquiry){0};
}
