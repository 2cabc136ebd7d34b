/* An end's few likeliest partners, by a rough measure of mismatch. */
#ifndef TPC_TRACK_PAIRING_SHORTLIST_H
#define TPC_TRACK_PAIRING_SHORTLIST_H

#include "track/pairing/kernels.h"

typedef struct {
    int32_t end[PARTNERS];
    float mismatch[PARTNERS];
} Shortlist;

INLINE Shortlist empty_shortlist(float worst) {
    Shortlist list;
    UNROLL for (int k = 0; k < PARTNERS; k++) list.end[k] = NONE, list.mismatch[k] = worst;
    return list;
}

INLINE void consider(Shortlist *list, int32_t end, float mismatch) {
    if (!(mismatch < list->mismatch[PARTNERS - 1])) return;
    UNROLL for (int k = 0; k < PARTNERS; k++) {
        if (mismatch >= list->mismatch[k]) continue;
        const int32_t other = list->end[k];
        const float other_mismatch = list->mismatch[k];
        list->end[k] = end, list->mismatch[k] = mismatch;
        end = other, mismatch = other_mismatch;
    }
}

INLINE void store_shortlist(const Shortlists *out, int32_t end, const Shortlist *list) {
    int32_t count = 0;
    UNROLL for (int k = 0; k < PARTNERS; k++) {
        out->partners[(int64_t)end * PARTNERS + k] = list->end[k];
        count += list->end[k] != NONE;
    }
    out->counts[end] = count;
}

#endif
