/* A hit is a cluster as the search reads it, in one load of two words:
 *
 *   when:  tick (24 bits) | charge (6) | split along the pads | split in time
 *   where: pad * 64 (14) | width in pads * 16 (5) | width in bins * 16 (5) | occupancy (4) | 0 | shared | edge | beyond
 *
 * Charge and occupancy are logarithmic: the exponent and the top bits of a float. A width of 0 means a single pad or
 * time bin. `beyond` is the sign bit, set if it lies beyond the last pad. The rebuild sets `shared` if several tracks
 * keep it.
 *
 * A hit also has a tag of one byte, in an array of their own, so that a few loads tell which hits of a window are worth
 * reading:
 *
 *   tag:   pad modulo 128 (7) | taken
 *
 * `taken` is set once a sector track has the hit, and for those that are to start no track. */
#ifndef TPC_TRACK_HIT_H
#define TPC_TRACK_HIT_H

#include "context/context.h"

typedef struct __attribute__((aligned(8))) {
    int32_t when, where;
} Hit;

/* Hits lie plane by plane in order of time, with an index of cells over time. Cell c of a plane starts at tick
 * first_time + (c << cell_shift). The first and last cell also take what lies beyond them, and one more entry ends the
 * plane. */
typedef struct {
    int32_t first_time, cell_shift, cells;
} CellLayout;

/* What a search needs of the hits. */
typedef struct {
    const Hit *at;
    const uint8_t *tags;
    const int32_t *cell_start;
    CellLayout layout;
} HitIndex;

/* A search sees at most so many hits of a row in one range of time, which bounds the work on any input. A cluster
 * finder gives at most one for every two pads and two bins, so only a row that is nearly all signal comes near it. */
enum { WINDOW_HITS = 248 };

/* Windows are scanned in batches, which may read this many tags beyond the last hit's. So many hits beyond it may be
 * fetched ahead. */
enum { TAG_PADDING = 32, HIT_PADDING = 6, TAG_PAD = 127, TAG_TAKEN = 128 };

enum {
    HIT_TIME = 0xffffff,
    HIT_CHARGE_SHIFT = 24,
    HIT_CHARGE_CODES = 63,
    HIT_SPLIT_PAD = 1 << 30,
    HIT_SPLIT_TIME = -0x7fffffff - 1,
    HIT_PAD = 0x3fff,
    HIT_PAD_WIDTH_SHIFT = 14,
    HIT_TIME_WIDTH_SHIFT = 19,
    HIT_WIDTH_CODES = 31,
    WIDTH_STEPS = 16,
    HIT_OCCUPANCY_SHIFT = 24,
    HIT_OCCUPANCY_CODES = 15,
    HIT_SHARED = 1 << 29,
    HIT_EDGE = 1 << 30,
    HIT_BEYOND = -0x7fffffff - 1
};

/* Charge: four codes to a doubling, from 4 ADC counts. Occupancy: two to a doubling, from 1/256 hits per cm^2. */
enum { CHARGE_ZERO = 129 << 23, CHARGE_STEP_BITS = 21, OCCUPANCY_ZERO = 119 << 23, OCCUPANCY_STEP_BITS = 22 };

#define DECODE_LOGARITHM(code, zero, step_bits) as_real(((code) << (step_bits)) + ((zero) + (1 << ((step_bits)-1))))

INLINE int32_t cluster_tick(const TpcCluster *cluster) { return (int32_t)(cluster->time_flags & HIT_TIME); }

INLINE int32_t encode_logarithm(float value, int32_t zero, int step_bits, int32_t last_code) {
    const int32_t above = float_bits(value) - zero;
    return above < 0 ? 0 : min_int(above >> step_bits, last_code);
}

#endif
