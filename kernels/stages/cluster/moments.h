/* What a tile hands on about each candidate. */
#ifndef TPC_CLUSTER_MOMENTS_H
#define TPC_CLUSTER_MOMENTS_H

#include "stages/cluster/kernels.h"

/* Sums of q, q d and q d^2 over a cluster's cells, with d the distance from its peak in pads and in time bins. */
typedef struct {
    int32_t charge, by_pad, by_time, by_pad2, by_time2;
    int32_t flags;
    int32_t peak_counts, peak_cell; /* in ADC counts; in the tile */
    int32_t faint_sides;
} Moments;

/* The pads beside the peak that have less than one ADC count in its time bin. */
enum { FAINT_BEFORE = 1, FAINT_AFTER = 2 };

INLINE int32_t faint_sides_of(uint32_t level_before, uint32_t level_after) {
    const uint32_t one_count = (uint32_t)level_of(CHARGE_STEPS);
    return (level_before < one_count ? FAINT_BEFORE : 0) | (level_after < one_count ? FAINT_AFTER : 0);
}

INLINE int32_t total_counts(int32_t charge) { return (int32_t)((uint32_t)(charge + CHARGE_STEPS / 2) / CHARGE_STEPS); }

/* Of 25 samples, each sum fits the upper 20 bits of a word, with its sign if it has one. The lower 12 bits hold the
 * charge and the cell, split in two, the faint sides, the peak's counts and the flags. */
enum { LOW_BITS = 12, LOW_FIELD = (1 << LOW_BITS) - 1, COUNTS_BITS = 10, CHARGE_HIGH_BITS = 7, SIDES_SHIFT = 10 };

INLINE uint32_t join_fields(int32_t high, int32_t low) { return ((uint32_t)high << LOW_BITS) + (uint32_t)low; }

INLINE PackedMoments pack_moments(Moments sums) {
    const int32_t high_parts =
        sums.charge >> LOW_BITS | sums.peak_cell >> LOW_BITS << CHARGE_HIGH_BITS | sums.faint_sides << SIDES_SHIFT;
    const PackedMoments packed = {{join_fields(sums.by_pad, sums.charge & LOW_FIELD),
                                   join_fields(sums.by_time, sums.peak_cell & LOW_FIELD),
                                   join_fields(sums.by_pad2, high_parts),
                                   join_fields(sums.by_time2, sums.flags << COUNTS_BITS | sums.peak_counts)}};
    return packed;
}

INLINE Moments unpack_moments(PackedMoments packed) {
    const uint32_t *words = packed.words, high_parts = words[2] % (1 << SIDES_SHIFT), last = words[3] & LOW_FIELD;
    const Moments sums = {(int32_t)((words[0] & LOW_FIELD) | high_parts % (1 << CHARGE_HIGH_BITS) << LOW_BITS),
                          (int32_t)words[0] >> LOW_BITS,
                          (int32_t)words[1] >> LOW_BITS,
                          (int32_t)(words[2] >> LOW_BITS),
                          (int32_t)(words[3] >> LOW_BITS),
                          (int32_t)(last >> COUNTS_BITS),
                          (int32_t)(last % (1 << COUNTS_BITS)),
                          (int32_t)((words[1] & LOW_FIELD) | high_parts >> CHARGE_HIGH_BITS << LOW_BITS),
                          (int32_t)((words[2] & LOW_FIELD) >> SIDES_SHIFT)};
    return sums;
}

#endif
