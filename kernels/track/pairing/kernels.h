/* The kernels that choose pairs of ends of tracks. */
#ifndef TPC_TRACK_PAIRING_KERNELS_H
#define TPC_TRACK_PAIRING_KERNELS_H

#include "track/pairing/cut.h"
#include "track/sets/records.h"

enum { PARTNERS = 3 };
/* A chi2 is kept positive and finite, since its bits make a bid. */
#define LEAST_PAIR_CHI2 1e-6f
#define MOST_PAIR_CHI2 1e9f

/* The ends of a set's tracks are numbered: track i has the inner end 2 i and the outer end 2 i + 1. */
enum { INNER_END, OUTER_END, ENDS_PER_TRACK };
INLINE int32_t end_number(int32_t track, int32_t which) { return ENDS_PER_TRACK * track + which; }
INLINE int32_t track_of_end(int32_t end) { return end >> 1; }
INLINE int32_t opposite_end(int32_t end) { return end ^ 1; }

/* The ends at which the two tracks of a TpcMergePair meet. */
typedef struct {
    int32_t first, second;
} EndPair;

typedef struct {
    TpcMergePair *at;
    EndPair *ends;
    int32_t count;
} PairList;

/* Per end: room for PARTNERS other ends, and their number. */
typedef struct {
    int32_t *partners, *counts;
} Shortlists;

/* Per end: the end that it meets, or NONE; and if there is one, their pair. */
typedef struct {
    int32_t *end, *pair;
} Meetings;

typedef struct {
    const int32_t *partners, *first_pair; /* per end */
    PairList pairs;
} ListPairs;

typedef struct {
    PairList pairs;
    uint64_t *best; /* per end */
} BidForPartners;

typedef struct {
    PairList pairs;
    const uint64_t *best;
    Meetings meetings;
} AcceptPairs;

#define PAIRING_KERNELS(X)                                                                                             \
    X(list_pairs, ITEM, ListPairs)                                                                                     \
    X(bid_for_partners, ITEM, BidForPartners)                                                                          \
    X(accept_pairs, ITEM, AcceptPairs)

#endif
