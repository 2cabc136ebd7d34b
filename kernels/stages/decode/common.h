/* What the kernels for pages and for digits share. */
#ifndef TPC_DECODE_COMMON_H
#define TPC_DECODE_COMMON_H

#include "math/scalar.h"
#include "stages/decode/kernels.h"

INLINE float pad_gain(const ReadOut *read_out, int32_t sector, int32_t row, int32_t pad) {
    if (!read_out->has_gains) return 1;
    return read_out->gains[sector * SECTOR_PADS + read_out->tables->plane.first_pad[row] + pad];
}

INLINE int32_t scaled_charge(float adc_counts, float gain) {
    return scalar_bin(CHARGE_STEPS * (adc_counts * gain), MAX_SAMPLE_CHARGE);
}

INLINE void tally_fault(DecodeTally *tally, DecodeFault fault, uint64_t where) {
    atomic_add_wide(&tally->faults[fault], 1);
    atomic_max_wide(&tally->first_fault[fault], ~where);
}

INLINE void tally_times(DecodeTally *tally, int32_t first_time, int32_t last_time) {
    if (first_time > last_time) return;
    atomic_max(&tally->earliest, LAST_TIME_BIN - first_time);
    atomic_max(&tally->end_time, last_time + 1);
}

/* Turns the rows' counts into their first samples, and adds an entry for the end. */
INLINE void start_rows(int32_t *counts, int32_t rows, int32_t first_sample) {
    for (int32_t row = 0; row <= rows; row++) {
        const int32_t count = row < rows ? counts[row] : 0;
        counts[row] = first_sample;
        first_sample += count;
    }
}

#endif
