/* What merging sector tracks and joining looper legs have in common. Each track names its few likeliest partners, the
 * stage judges every such pair, and the best ones link the tracks into paths. */
#ifndef TPC_TRACK_PAIRING_PAIRING_H
#define TPC_TRACK_PAIRING_PAIRING_H

#include "context/stage.h"
#include "track/pairing/kernels.h"

typedef struct {
    TpcMergePair *at;
    int32_t count;
} PairList;

typedef struct {
    Paths paths;
    const int32_t *next_pair; /* per track with a next one: the pair that links them */
} PairLinks;

Shortlists take_shortlists(Run *run, int32_t tracks);
/* The pairs, with `first` and `second` set.  */
PairList list_candidate_pairs(Run *run, Shortlists shortlists, int32_t tracks);
/* Links the tracks by the judged pairs, and marks those that were outbid. Links and shortlists are the caller's
 * scratch. */
PairLinks choose_pairs(Run *run, PairList *pairs, int32_t tracks, PairsPerItem per_item);

#endif
