/* What a tile hands on about each candidate. */
#ifndef TPC_CLUSTER_MOMENTS_H
#define TPC_CLUSTER_MOMENTS_H

#include "stages/cluster/kernels.h"

/* Sums of q, q d and q d^2 over a cluster's cells, with d the distance from its peak in pads and in time bins. */
typedef struct {
    int32_t charge, by_pad, by_time, by_pad2, by_time2;
    int32_t flags;
    int32_t peak_counts, peak_cell; /* in ADC counts; in the tile */
} Moments;

INLINE int32_t total_counts(int32_t charge) { return (int32_t)((uint32_t)(charge + CHARGE_STEPS / 2) / CHARGE_STEPS); }

/* Of 25 samples, each sum fits the upper 20 bits of a word, with its sign if it has one. The lower 12 bits hold the
 * charge and the cell, split in two, the peak's counts and the flags. */
enum { LOW_BITS = 12, LOW_FIELD = (1 << LOW_BITS) - 1, COUNTS_BITS = 10, CHARGE_HIGH_BITS = 7 };

INLINE uint32_t join_fields(int32_t high, int32_t low) { return ((uint32_t)high << LOW_BITS) + (uint32_t)low; }

INLINE PackedMoments pack_moments(Moments sums) {
    const int32_t high_parts = sums.charge >> LOW_BITS | sums.peak_cell >> LOW_BITS << CHARGE_HIGH_BITS;
    const PackedMoments packed = {{join_fields(sums.by_pad, sums.charge & LOW_FIELD),
                                   join_fields(sums.by_time, sums.peak_cell & LOW_FIELD),
                                   join_fields(sums.by_pad2, high_parts),
                                   join_fields(sums.by_time2, sums.flags << COUNTS_BITS | sums.peak_counts)}};
    return packed;
}

INLINE Moments unpack_moments(PackedMoments packed) {
    const uint32_t *words = packed.words, high_parts = words[2] & LOW_FIELD, last = words[3] & LOW_FIELD;
    const Moments sums = {(int32_t)((words[0] & LOW_FIELD) | high_parts % (1 << CHARGE_HIGH_BITS) << LOW_BITS),
                          (int32_t)words[0] >> LOW_BITS,
                          (int32_t)words[1] >> LOW_BITS,
                          (int32_t)(words[2] >> LOW_BITS),
                          (int32_t)(words[3] >> LOW_BITS),
                          (int32_t)(last >> COUNTS_BITS),
                          (int32_t)(last % (1 << COUNTS_BITS)),
                          (int32_t)((words[1] & LOW_FIELD) | high_parts >> CHARGE_HIGH_BITS << LOW_BITS)};
    return sums;
}

#endif
