/* The clusters and the hits of an event, as the host holds them between stages. */
#ifndef TPC_TRACK_HIT_SET_H
#define TPC_TRACK_HIT_SET_H

#include "context/stage.h"
#include "track/sets/hit.h"

/* Where each plane's clusters or hits start, and after the last plane their number. */
typedef struct {
    const int32_t *on_device;
    const uint32_t *on_host;
} PlaneStarts;

Planes planes_in(PlaneStarts starts, SectorRange sectors);

/* Clusters in device memory, plane by plane. They come part by part, from the caller or from an earlier stage. */
typedef struct {
    const TpcCluster *at;
    PlaneStarts starts; /* of the planes that have come */
    int32_t capacity;   /* there will be no more, unless it grows */
    /* These decide speed, but no track. */
    int32_t expected;              /* roughly how many there will be */
    int32_t first_time, last_time; /* ticks between which nearly all lie */
} ClusterSet;

typedef struct {
    Hit *at;
    uint8_t *tags;
    int32_t *cell_start;
    int32_t *cluster_of; /* per hit: its index among the clusters */
    int32_t *charges;    /* per hit: peak charge << 16 | total charge */
    CellLayout layout;
    PlaneStarts starts; /* those of the clusters */
    int32_t count, capacity;
} HitSet;

/* Ends the tags of so many hits with their padding. */
void pad_tags(Run *run, uint8_t *tags, int32_t hits);

static inline HitIndex index_of(const HitSet *hits) {
    return (HitIndex){hits->at, hits->tags, hits->cell_start, hits->layout};
}
static inline int32_t cell_entries(const CellLayout *layout) { return (layout->cells + 1) * TPC_PLANES; }

#endif
