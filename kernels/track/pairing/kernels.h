/* The kernels that choose pairs of tracks. */
#ifndef TPC_TRACK_PAIRING_KERNELS_H
#define TPC_TRACK_PAIRING_KERNELS_H

#include "track/records.h"

enum { PARTNERS = 3 };

/* Per track: room for PARTNERS partners, and their number. */
typedef struct {
    int32_t *partners, *counts;
} Shortlists;

typedef struct {
    const int32_t *partners, *first_pair; /* per track */
    TpcMergePair *pairs;
} ListPairs;

/* `best` has two bids per track: the highest with it as the first of a pair, then as the second. */
typedef struct {
    const TpcMergePair *pairs;
    uint64_t *best;
} BidForPartners;

typedef struct {
    const uint64_t *best;
    TpcMergePair *pairs;
    int32_t *next, *previous, *next_pair;
} AcceptPairs;

typedef struct {
    Paths paths;
    int32_t tracks;
    Counter *faults;
} ValidateLinks;

#define PAIRING_KERNELS(X)                                                                                             \
    X(list_pairs, ITEM, ListPairs)                                                                                     \
    X(bid_for_partners, ITEM, BidForPartners)                                                                          \
    X(accept_pairs, ITEM, AcceptPairs)                                                                                 \
    X(validate_links, ITEM, ValidateLinks)

#endif
