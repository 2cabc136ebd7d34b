/* The exact charges of a row's hits, which the search does not need. */
#ifndef TPC_TRACK_CHARGES_H
#define TPC_TRACK_CHARGES_H

#include "track/sets/row_hits.h"

typedef struct {
    Real total, peak;
} Charges;

/* `charges` is that of the HitSet, and `own` its entry for the row's first hit. */
INLINE Charges charges_with(const int32_t *charges, Int own, RowHits row_hit, Mask mask) {
    Int total = own & UINT16_MAX, peak = (own >> 16) & UINT16_MAX;
    const Mask split = mask & has_flag(row_hit.info, ROW_HIT_PARTS);
    for (int k = 0; k < ROW_HIT_OTHERS && any(split); k++) {
        const Int distance = OTHER_DISTANCE(row_hit.info, PART, k);
        const Int part = load_ints(charges, row_hit.hit + distance, split & (distance != 0));
        total += part & UINT16_MAX;
        peak = vmax_int(peak, (part >> 16) & UINT16_MAX);
    }
    const Charges sum = {to_real(total), to_real(peak)};
    return sum;
}

INLINE Charges charges_of(const int32_t *charges, RowHits row_hit, Mask mask) {
    return charges_with(charges, load_ints(charges, row_hit.hit, mask), row_hit, mask);
}

#endif
