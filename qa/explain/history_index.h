/* A tracked event with its history and truth, indexed so that questions can be put to it.
 * The viewer and `explain` both stand on this, so they cannot disagree. */
#ifndef QA_EXPLAIN_HISTORY_INDEX_H
#define QA_EXPLAIN_HISTORY_INDEX_H

#include "io/given_tracks.h"
#include "qa/match.h"

/* What is wrong with a track or a particle. A track inherits the faults of its particle. */
enum { FAULT_FAKE = 1, FAULT_CLONE = 2, FAULT_LOST = 4, FAULT_SPLIT = 8, FAULT_MISMERGED = 16 };
#define FAULT_NAMES "fake|clone|lost|split|mismerged"

typedef struct {
    uint32_t *items;
    uint32_t count;
} Numbers;

typedef struct {
    const TpcDetector *detector;
    TpcDetector undistorted; /* the same without its map */
    const Event *event;
    const TpcResult *result;
    const TpcTracks *tracks, *sector_tracks;
    uint16_t *plane_hints;          /* the plane of every 256th cluster */
    uint32_t *longest_sector_track; /* per collected track */

    /* The rest is zero without truth. */
    bool has_truth;
    uint32_t particle_count;
    QaCensus census;
    QaMatch match, sector_track_match;
    uint32_t *cluster_start, *clusters;      /* of each particle, by plane */
    uint32_t *seed_with, *sector_track_with; /* per cluster, or TPC_NONE; of several seeds, the longest */
    uint8_t *particle_faults;
    Numbers faulty; /* the particles that are lost, split or wrongly merged, by falling pT */
} HistoryIndex;

/* The index points to its arguments. After a failure there is nothing to close. */
bool history_index_open(HistoryIndex *index, const TpcDetector *detector, const Event *event, const TpcResult *result,
                        TpcError *error);
/* Without what follows the matches in the struct, which takes long and which the tables do not need. */
bool history_index_open_matches(HistoryIndex *index, const TpcDetector *detector, const Event *event,
                                const TpcResult *result, TpcError *error);
void history_index_close(HistoryIndex *index);

int cluster_plane(const HistoryIndex *index, uint32_t cluster);
/* The number under which users know a cluster. */
static inline uint32_t cluster_in_file(const HistoryIndex *index, uint32_t cluster) {
    return index->event->file_index ? index->event->file_index[cluster] : cluster;
}
Numbers hits_of(const TpcTracks *tracks, uint32_t track);
Numbers particle_clusters(const HistoryIndex *index, uint32_t particle);

/* Each of these gives TPC_NONE if there is none. */
uint32_t cluster_owner(const HistoryIndex *index, uint32_t cluster);
uint32_t track_with(const HistoryIndex *index, uint32_t cluster); /* the owner, if the cluster is on that track */
uint32_t cluster_particle(const HistoryIndex *index, uint32_t cluster);
uint32_t track_particle(const HistoryIndex *index, uint32_t track);
uint32_t sector_track_particle(const HistoryIndex *index, uint32_t sector_track);
uint32_t final_track_of(const HistoryIndex *index, uint32_t sector_track);

float track_pt(const TpcTracks *tracks, uint32_t track);
int track_charge(const TpcTracks *tracks, uint32_t track);
unsigned track_faults(const HistoryIndex *index, uint32_t track);
/* Whether it crosses rows more than once, on average by a good deal. */
bool particle_loops(const HistoryIndex *index, uint32_t particle);
uint32_t count_faulty(const HistoryIndex *index, unsigned faults);

/* End 0 or 1 of a candidate pair. Looper legs are collected tracks, for which their longest sector track stands. */
uint32_t pair_sector_track(const HistoryIndex *index, const TpcMergePair *pair, int end);
Numbers pair_hits(const HistoryIndex *index, const TpcMergePair *pair, int end);

#endif
