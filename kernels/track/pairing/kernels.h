/* The kernels that choose pairs of tracks. */
#ifndef TPC_TRACK_PAIRING_KERNELS_H
#define TPC_TRACK_PAIRING_KERNELS_H

#include "track/sets/records.h"

enum { PARTNERS = 3 };
/* A chi2 is kept positive and finite, since its bits make a bid. */
#define LEAST_PAIR_CHI2 1e-6f
#define MOST_PAIR_CHI2 1e9f

/* Per track: room for PARTNERS partners, and their number. */
typedef struct {
    int32_t *partners, *counts;
} Shortlists;

typedef struct {
    const int32_t *partners, *first_pair; /* per track */
    TpcMergePair *pairs;
} ListPairs;

/* An item is in one accepted pair at most, or in one as the first and in another as the second. */
typedef enum { ONE_PAIR, ONE_PAIR_EACH_WAY } PairsPerItem;

/* `best` has two bids per item, of which the second is used with ONE_PAIR_EACH_WAY. */
typedef struct {
    const TpcMergePair *pairs;
    PairsPerItem per_item;
    uint64_t *best;
} BidForPartners;

typedef struct {
    PairsPerItem per_item;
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
