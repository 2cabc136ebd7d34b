/* The kernels that settle which track gets a hit. */
#ifndef TPC_TRACK_CLAIMS_KERNELS_H
#define TPC_TRACK_CLAIMS_KERNELS_H

#include "track/sets/hit.h"
#include "track/sets/records.h"

/* A track's bid is `base` plus its rank. Earlier contests had only lower bids. */
typedef struct {
    const int32_t *rank, *track_of_rank;
    int32_t base;
} Bids;

/* A set of pad rows: a bit for each. */
enum { ROW_WORDS = (TPC_ROWS + 31) / 32 };
typedef struct {
    uint32_t words[ROW_WORDS];
} RowSet;

/* The rows in which a track has a hit, and those among them in which it lost that. */
typedef struct __attribute__((aligned(8))) {
    RowSet claimed, lost;
} Claims;

typedef struct {
    const int32_t *order;
    int32_t *rank;
    Claims *claims; /* become empty */
} NoteRanks;

typedef struct {
    const Track *tracks;
    RowHit *row_hits; /* lose the other parts of a crossing that go to a higher bid */
    Bids bids;
    int32_t *highest;
    Claims *claims; /* start empty */
} ClaimHits;

#define CLAIMS_KERNELS(X)                                                                                              \
    X(note_ranks, ITEM, NoteRanks)                                                                                     \
    X(claim_hits, TEAM, ClaimHits)

#endif
