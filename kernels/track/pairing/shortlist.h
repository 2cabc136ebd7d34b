/* A track's few likeliest partners, by a rough measure of mismatch. */
#ifndef TPC_TRACK_PAIRING_SHORTLIST_H
#define TPC_TRACK_PAIRING_SHORTLIST_H

#include "track/pairing/kernels.h"

typedef struct {
    int32_t track[PARTNERS];
    float mismatch[PARTNERS];
} Shortlist;

INLINE Shortlist empty_shortlist(float worst) {
    Shortlist list;
    UNROLL for (int k = 0; k < PARTNERS; k++) list.track[k] = NONE, list.mismatch[k] = worst;
    return list;
}

INLINE void consider(Shortlist *list, int32_t track, float mismatch) {
    if (!(mismatch < list->mismatch[PARTNERS - 1])) return;
    UNROLL for (int k = 0; k < PARTNERS; k++) {
        if (mismatch >= list->mismatch[k]) continue;
        const int32_t other = list->track[k];
        const float other_mismatch = list->mismatch[k];
        list->track[k] = track, list->mismatch[k] = mismatch;
        track = other, mismatch = other_mismatch;
    }
}

INLINE void store_shortlist(const Shortlists *out, int32_t track, const Shortlist *list) {
    int32_t count = 0;
    UNROLL for (int k = 0; k < PARTNERS; k++) {
        out->partners[(int64_t)track * PARTNERS + k] = list->track[k];
        count += list->track[k] != NONE;
    }
    out->counts[track] = count;
}

#endif
