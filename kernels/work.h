/* Everything that a kernel can reach. Each stage's host code takes and releases the buffers that it uses. */
#ifndef TPC_WORK_H
#define TPC_WORK_H

#include "records.h"
#include "settings_table.h"
#include "trd/trd_work.h"

enum { TPC_FIELD_TERMS = 10, PARTNERS = 3 };

typedef struct Work {
    struct TpcSettings settings;

    /* The detector. */
    const Geometry *geometry;
    const TpcDistortion *distortion;
    float field[3][TPC_FIELD_TERMS]; /* curvature per q/pT, 1/cm per c/GeV */
    float bend;                      /* snp changes by bend * q/pT per cm in the nominal field */
    float drift_per_tick, ticks_per_cm, drift_length;
    float z_at_collision; /* |z| of a cluster that arrives at its collision's tick */
    int32_t continuous;

    /* Hits lie plane by plane in order of time. Cell c of a plane starts at tick first_time + (c << cell_shift);
     * the first and last also take what lies beyond them, and one more entry ends the plane. */
    const TpcCluster *clusters;
    const int32_t *plane_start;
    Hit *hits;
    int32_t *cell_start, *cluster_of, *charges;
    int32_t hit_count, first_time, cell_shift, cells;
    int32_t first_plane; /* of those that have just arrived */
    int32_t *place_in_cell, *cell_members;

    /* Scratch that any stage may use. */
    Counters *counters;
    uint64_t *keys;
    int32_t *order, *offsets;

    /* Sector tracking. */
    Hit *spare_hits;
    int32_t *spare_cell_start, *spare_plane_start;
    int32_t *origin;     /* while the hits are the spare ones: each one's index among all hits */
    const Hit *all_hits; /* during sector tracking alone, when taken hits are out of bounds */
    int32_t *link_up, *link_down;
    float max_slope_y, max_slope_z;
    LinkChain *chains;
    Seed *seeds;
    int32_t min_chain, min_won, pivot_row;
    int32_t *places; /* per tracklet: where its slots go among the round's */

    /* Kernels read `tracks`, and those that make new ones write `made`. */
    TrackSet tracks, made, before;
    TrackFit *fits;
    int32_t *rank, *claims; /* per track, the higher the better; per hit, the highest bid */
    int32_t bid_base;

    /* Merging, of sector tracks and of looper legs. */
    int32_t fit_closed_ends; /* also fit the ends that cannot merge, for the history */
    TrackEnd *ends;
    Turn *turns;
    int32_t *partners;
    TpcMergePair *pairs;
    int32_t *pair_time0;
    uint64_t *best_pair; /* per track: as the first of a pair, then as the second */
    int32_t *next, *previous, *next_pair;
    uint32_t *collected_of;

    /* Results. */
    TpcTracks out;
    int32_t judged;                  /* the tracks have been through the last fit */
    int32_t *leg_offset, *leg_place; /* per track of the set: its first hit in `out`, and how it is listed */
    int32_t *by_place;               /* the order in which their hits are written, or NULL */
    uint32_t *track_of;
    int32_t *owners; /* per hit: class and track */
    uint32_t *cluster_track, *cluster_link;
    uint8_t *cluster_class;
    float *slot_residual, *hit_residual;
    TpcCandidate *candidates;

    TrdWork trd;

    /* Refit. */
    int32_t *hit_of;
} Work;

#endif
