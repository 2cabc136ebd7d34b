/* From the particles' paths to the avalanches on a sector's pads. */
#ifndef SIM_FULL_DRIFT_H
#define SIM_FULL_DRIFT_H

#include "sim/full/frame.h"

/* A place in a row is a float, summed from half the row's pads and an offset. One of the three is always at least 16,
 * so this many binary places hold it exactly. */
enum { PAD_FRACTION_BITS = 19, PLACE_BITS = 8 + PAD_FRACTION_BITS };

/* A sector of a time frame has over 100 million avalanches, so they are packed. */
typedef uint64_t PackedAvalanche;

typedef struct {
    uint32_t time;     /* in PHASES of a bin */
    float place;       /* the first pad reaches from 0 to 1 */
    uint32_t quantile; /* of its size */
} Avalanche;

static inline PackedAvalanche avalanche_pack(Avalanche avalanche) {
    const uint64_t place = (uint32_t)(avalanche.place * (1 << PAD_FRACTION_BITS));
    return ((uint64_t)avalanche.time << PLACE_BITS | place) << QUANTILE_BITS | avalanche.quantile;
}

static inline Avalanche avalanche_unpack(PackedAvalanche packed) {
    const int32_t place = (int32_t)((packed >> QUANTILE_BITS) % (1 << PLACE_BITS));
    return (Avalanche){.time = (uint32_t)(packed >> (PLACE_BITS + QUANTILE_BITS)),
                       .place = (float)place / (1 << PAD_FRACTION_BITS),
                       .quantile = packed % QUANTILES};
}

typedef struct {
    LIST(PackedAvalanche) avalanches;
    LIST(uint32_t) particles; /* with truth, each avalanche's index in the frame's particles */
} Avalanches;

static inline void avalanches_free(Avalanches *list) {
    free(list->avalanches.items);
    free(list->particles.items);
}

/* A sector's electrons all come from one stream of random numbers, arc after arc. To let threads share a sector, the
 * frame's arcs are cut into portions, and a pass that only counts draws finds where each starts in the stream. */
enum { PORTIONS = 128 };

typedef struct {
    uint64_t first_arc, end_arc; /* counted through all the frame's collisions */
    int collision;               /* one that starts at or before the first arc */
    uint64_t collision_first_arc;
} Portion;

void drift_cut_portions(const Frame *frame, Portion portions[PORTIONS]);
void drift_find_starts(const Frame *frame, int sector, const Portion portions[PORTIONS], Random starts[PORTIONS]);

/* Those of a portion, row after row. */
typedef struct {
    Avalanches all;
    size_t row_start[TPC_ROWS + 1];
} PortionAvalanches;

/* Replaces the content of `result`. `scratch` is the thread's own, and serves one portion after another. False if
 * memory is short. */
bool drift_portion(const Frame *frame, int sector, const Portion *portion, Random start, Avalanches scratch[TPC_ROWS],
                   PortionAvalanches *result);

#endif
