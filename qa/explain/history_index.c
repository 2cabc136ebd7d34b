/* Indexes the history of an event, and finds the particles that went wrong. */
#include "qa/explain/history_index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HINT_STRIDE = 256 };

int cluster_plane(const HistoryIndex *index, uint32_t cluster) {
    int plane = index->plane_hints[cluster / HINT_STRIDE];
    while (index->event->tpc.plane_start[plane + 1] <= cluster) plane++;
    return plane;
}

Numbers hits_of(const TpcTracks *tracks, uint32_t track) {
    const uint64_t first = tracks->hit_offset[track];
    return (Numbers){tracks->hit_cluster + first, (uint32_t)(tracks->hit_offset[track + 1] - first)};
}

Numbers particle_clusters(const HistoryIndex *index, uint32_t particle) {
    if (particle == TPC_NONE) return (Numbers){0};
    const uint32_t first = index->cluster_start[particle];
    return (Numbers){index->clusters + first, index->cluster_start[particle + 1] - first};
}

uint32_t cluster_owner(const HistoryIndex *index, uint32_t cluster) {
    return index->result->cluster_track ? index->result->cluster_track[cluster] : TPC_NONE;
}

uint32_t track_with(const HistoryIndex *index, uint32_t cluster) {
    return index->result->cluster_class[cluster] == TPC_CLASS_ON_TRACK ? cluster_owner(index, cluster) : TPC_NONE;
}

uint32_t cluster_particle(const HistoryIndex *index, uint32_t cluster) {
    const uint32_t *start = index->event->truth.label_start;
    if (!index->has_truth || start[cluster] == start[cluster + 1]) return TPC_NONE;
    return qa_label_particle(&index->census, cluster, start[cluster]);
}

uint32_t track_particle(const HistoryIndex *index, uint32_t track) {
    return index->has_truth && track != TPC_NONE ? index->match.tracks[track].particle : TPC_NONE;
}

uint32_t sector_track_particle(const HistoryIndex *index, uint32_t sector_track) {
    return index->has_truth && sector_track != TPC_NONE ? index->sector_track_match.tracks[sector_track].particle
                                                        : TPC_NONE;
}

uint32_t final_track_of(const HistoryIndex *index, uint32_t sector_track) {
    const TpcHistory *history = &index->result->history;
    const uint32_t collected = sector_track == TPC_NONE ? TPC_NONE : history->collected_of[sector_track];
    return collected == TPC_NONE ? TPC_NONE : history->track_of[collected];
}

float track_pt(const TpcTracks *tracks, uint32_t track) {
    return 1 / fmaxf(fabsf(tracks->param[5 * (size_t)track + 4]), 1e-3F);
}

int track_charge(const TpcTracks *tracks, uint32_t track) {
    const bool inward = tracks->flags[track] & TPC_TRACK_INWARD;
    return (tracks->param[5 * (size_t)track + 4] < 0) == inward ? 1 : -1;
}

unsigned track_faults(const HistoryIndex *index, uint32_t track) {
    if (!index->has_truth) return 0;
    const QaTrackMatch *match = &index->match.tracks[track];
    return (match->kind == QA_TRACK_FAKE ? FAULT_FAKE : 0) | (match->kind == QA_TRACK_CLONE ? FAULT_CLONE : 0) |
           (match->particle == TPC_NONE ? 0 : index->particle_faults[match->particle]);
}

bool particle_loops(const HistoryIndex *index, uint32_t particle) {
    const Numbers clusters = particle_clusters(index, particle);
    bool crossed[TPC_ROWS] = {0};
    uint32_t rows = 0;
    for (uint32_t i = 0; i < clusters.count; i++) {
        const int row = cluster_plane(index, clusters.items[i]) % TPC_ROWS;
        rows += !crossed[row];
        crossed[row] = true;
    }
    return 4 * (uint64_t)clusters.count > 5 * rows;
}

uint32_t count_faulty(const HistoryIndex *index, unsigned faults) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < index->faulty.count; i++)
        count += (index->particle_faults[index->faulty.items[i]] & faults) != 0;
    return count;
}

uint32_t pair_sector_track(const HistoryIndex *index, const TpcMergePair *pair, int end) {
    const uint32_t number = end ? pair->second : pair->first;
    return pair->kind == TPC_MERGE_LOOPER_LEGS ? index->longest_sector_track[number] : number;
}

Numbers pair_hits(const HistoryIndex *index, const TpcMergePair *pair, int end) {
    const bool legs = pair->kind == TPC_MERGE_LOOPER_LEGS;
    return hits_of(legs ? &index->result->history.collected : index->sector_tracks, end ? pair->second : pair->first);
}

static bool index_planes(HistoryIndex *index) {
    const uint32_t count = event_clusters(index->event);
    index->plane_hints = calloc(count / HINT_STRIDE + 1, sizeof *index->plane_hints);
    if (!index->plane_hints) return false;
    uint16_t plane = 0;
    for (uint32_t cluster = 0; cluster < count; cluster += HINT_STRIDE) {
        while (index->event->tpc.plane_start[plane + 1] <= cluster) plane++;
        index->plane_hints[cluster / HINT_STRIDE] = plane;
    }
    return true;
}

static bool index_collected(HistoryIndex *index) {
    const TpcHistory *history = &index->result->history;
    uint32_t *longest = index->longest_sector_track = calloc(history->collected.count + 1, sizeof *longest);
    if (!longest) return false;
    for (uint64_t i = 0; i < history->collected.count; i++) longest[i] = TPC_NONE;
    for (uint32_t sector_track = 0; sector_track < index->sector_tracks->count; sector_track++) {
        if (history->collected_of[sector_track] == TPC_NONE) continue;
        uint32_t *best = &longest[history->collected_of[sector_track]];
        if (*best == TPC_NONE ||
            hits_of(index->sector_tracks, sector_track).count > hits_of(index->sector_tracks, *best).count)
            *best = sector_track;
    }
    return true;
}

static bool index_particles(HistoryIndex *index) {
    const uint32_t *label_start = index->event->truth.label_start, count = event_clusters(index->event);
    uint32_t *start = index->cluster_start = calloc((size_t)index->particle_count + 2, sizeof *start);
    index->clusters = calloc((size_t)label_start[count] + 1, sizeof *index->clusters);
    if (!start || !index->clusters) return false;
    /* Entry i + 1 starts at particle i's first cluster, and filling moves it on to that of particle i + 1. */
    for (uint32_t i = 0; i < index->particle_count; i++)
        start[i + 2] = start[i + 1] + index->census.particles[i].clusters;
    for (uint32_t cluster = 0; cluster < count; cluster++)
        for (uint32_t label = label_start[cluster]; label < label_start[cluster + 1]; label++) {
            const uint32_t particle = qa_label_particle(&index->census, cluster, label);
            if (particle != TPC_NONE) index->clusters[start[particle + 1]++] = cluster;
        }
    return true;
}

static uint32_t *holders_of_clusters(const HistoryIndex *index, const TpcTracks *tracks) {
    const size_t bytes = ((size_t)event_clusters(index->event) + 1) * sizeof(uint32_t);
    uint32_t *holders = malloc(bytes);
    if (!holders) return NULL;
    memset(holders, 0xff, bytes); /* TPC_NONE */
    for (uint32_t track = 0; track < tracks->count; track++) {
        const Numbers hits = hits_of(tracks, track);
        for (uint32_t i = 0; i < hits.count; i++) {
            uint32_t *holder = &holders[hits.items[i]];
            if (*holder == TPC_NONE || hits_of(tracks, *holder).count < hits.count) *holder = track;
        }
    }
    return holders;
}

/* A merge is wrong if it joined pure sector tracks of two particles. The fault goes to the particle of the track. */
static void mark_wrong_merges(HistoryIndex *index) {
    const TpcHistory *history = &index->result->history;
    for (uint64_t i = 0; i < history->pair_count; i++) {
        if (history->pairs[i].verdict != TPC_MERGE_ACCEPTED) continue;
        const uint32_t first = pair_sector_track(index, &history->pairs[i], 0);
        const uint32_t second = pair_sector_track(index, &history->pairs[i], 1);
        const uint32_t track = final_track_of(index, first), particle = track_particle(index, track);
        if (particle == TPC_NONE || track != final_track_of(index, second)) continue;
        const QaTrackMatch *a = &index->sector_track_match.tracks[first],
                           *b = &index->sector_track_match.tracks[second];
        if (a->kind <= QA_TRACK_CLONE && b->kind <= QA_TRACK_CLONE && a->particle != b->particle)
            index->particle_faults[particle] |= FAULT_MISMERGED;
    }
}

static int by_falling_pt(const void *left, const void *right, void *particles) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const float pt_a = ((const QaParticle *)particles)[a].pt, pt_b = ((const QaParticle *)particles)[b].pt;
    return pt_a != pt_b ? (pt_a < pt_b) - (pt_a > pt_b) : (a > b) - (a < b);
}

static bool find_faulty(HistoryIndex *index) {
    Numbers *faulty = &index->faulty;
    uint8_t *faults = index->particle_faults = calloc((size_t)index->particle_count + 1, 1);
    faulty->items = calloc((size_t)index->particle_count + 1, sizeof *faulty->items);
    if (!faults || !faulty->items) return false;
    mark_wrong_merges(index);
    for (uint32_t i = 0; i < index->particle_count; i++) {
        const QaParticleMatch *match = &index->match.particles[i];
        if (match->lost) faults[i] |= FAULT_LOST;
        if (match->good_tracks > 1 && index->census.particles[i].findable) faults[i] |= FAULT_SPLIT;
        if (faults[i]) faulty->items[faulty->count++] = i;
    }
    qsort_r(faulty->items, faulty->count, sizeof *faulty->items, by_falling_pt, index->census.particles);
    return true;
}

static bool match_truth(HistoryIndex *index, TpcError *error) {
    index->particle_count = index->event->truth.particle_count;
    return qa_census(&index->census, index->event, QA_RULES_STRICT, 0, error) &&
           qa_match(&index->match, &index->census, index->tracks, error) &&
           qa_match(&index->sector_track_match, &index->census, index->sector_tracks, error);
}

static bool give_up(HistoryIndex *index, TpcError *error) {
    const int event = index->event->index;
    history_index_close(index);
    return tpc_fail(error, TPC_NO_RESOURCE, "not enough memory to index the history of event %d", event);
}

bool history_index_open_matches(HistoryIndex *index, const TpcDetector *detector, const Event *event,
                                const TpcResult *result, TpcError *error) {
    *index = (HistoryIndex){.detector = detector,
                            .undistorted = *detector,
                            .event = event,
                            .result = result,
                            .tracks = &result->tracks,
                            .sector_tracks = &result->history.sector_tracks,
                            .has_truth = event->truth.label_start != NULL};
    index->undistorted.distortion = NULL;
    if (index_planes(index) && index_collected(index) && (!index->has_truth || match_truth(index, error))) return true;
    return give_up(index, error);
}

bool history_index_open(HistoryIndex *index, const TpcDetector *detector, const Event *event, const TpcResult *result,
                        TpcError *error) {
    if (!history_index_open_matches(index, detector, event, result, error)) return false;
    if (!index->has_truth) return true;
    index->seed_with = holders_of_clusters(index, &result->history.seeds);
    index->sector_track_with = holders_of_clusters(index, index->sector_tracks);
    return (index->seed_with && index->sector_track_with && index_particles(index) && find_faulty(index)) ||
           give_up(index, error);
}

void history_index_close(HistoryIndex *index) {
    free(index->plane_hints);
    free(index->longest_sector_track);
    qa_census_free(&index->census);
    qa_match_free(&index->match);
    qa_match_free(&index->sector_track_match);
    free(index->cluster_start);
    free(index->clusters);
    free(index->seed_with);
    free(index->sector_track_with);
    free(index->particle_faults);
    free(index->faulty.items);
    *index = (HistoryIndex){0};
}
