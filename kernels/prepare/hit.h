/* The bits of a Hit.
 *
 *   when:  tick (24) | charge (6) | split along the pads | split in time
 *   where: pad * 64 (14) | width in pads * 32 (6) | width in bins * 32 (6) | crowding (4) | edge | taken
 *
 * Charge and crowding are logarithmic: the exponent and the top bits of a float. A width of 0 means a single pad or
 * time bin. `taken` is the sign bit, set once a sector track has the hit. */
#ifndef TPC_HIT_H
#define TPC_HIT_H

#include "records.h"

enum {
    HIT_TIME = 0xffffff,
    HIT_CHARGE_SHIFT = 24,
    HIT_CHARGE_CODES = 63,
    HIT_SPLIT_PAD = 1 << 30,
    HIT_SPLIT_TIME = -0x7fffffff - 1,
    HIT_PAD = 0x3fff,
    HIT_PAD_WIDTH_SHIFT = 14,
    HIT_TIME_WIDTH_SHIFT = 20,
    HIT_WIDTH_CODES = 63,
    HIT_CROWDING_SHIFT = 26,
    HIT_CROWDING_CODES = 15,
    HIT_EDGE = 1 << 30,
    HIT_TAKEN = -0x7fffffff - 1
};

/* Sorting a cell takes the square of its count, so an event with a fuller one is refused. */
enum { FULLEST_CELL = 50000 };

/* Charge: four codes to a doubling, from 4 ADC counts. Crowding: two to a doubling, from 1/256 hits per cm^2. */
enum { CHARGE_ZERO = 129 << 23, CHARGE_STEP_BITS = 21, CROWDING_ZERO = 119 << 23, CROWDING_STEP_BITS = 22 };

#define DECODE_LOGARITHM(code, zero, step_bits) as_real(((code) << (step_bits)) + ((zero) + (1 << ((step_bits)-1))))

INLINE int32_t cluster_time(const TpcCluster *cluster) { return (int32_t)(cluster->time_flags & HIT_TIME); }

INLINE int32_t encode_logarithm(float value, int32_t zero, int step_bits, int32_t last_code) {
    const int32_t above = float_bits(value) - zero;
    return above < 0 ? 0 : min_int(above >> step_bits, last_code);
}

#endif
