/* What a search starts from, as one kernel hands it to the next, and the arguments of the kernels that follow it. */
#ifndef TPC_TRACK_SEARCH_START_H
#define TPC_TRACK_SEARCH_START_H

#include "track/sets/records.h"

enum { SPLIT_COVARIANCES = 9 };

/* The parts of a TrackState that the search's filter uses. It is aligned so that a GPU reads four words at a time. */
typedef struct __attribute__((aligned(16))) {
    float x, param[5], cov[SPLIT_COVARIANCES];
    float qpt2, ionisation, occupancy, shift[3];
    int32_t sector, time0, timed;
    int32_t track;     /* the one that it makes */
    int32_t row;       /* in which the state is; NONE if there is nothing to follow */
    int32_t first_row; /* of the hits that are known so far */
} SearchStart;

/* More lanes than any card runs at once. A launch over a queue needs no more than this. */
enum { MOST_QUEUE_LANES = 1 << 18 };

typedef struct {
    Counter *handed_out; /* starts at 0 */
    int32_t count;
} WorkQueue;

/* Nobody knows beforehand where a search will lead, so track i has all the rows from TPC_ROWS * i on. The kernel that
 * makes the starts stores the tracks, as removed. The search then gives those that it keeps their rows and their score.
 */
typedef struct {
    HitIndex hits;
    const SearchStart *starts;
    WorkQueue queue;
    int32_t min_rows;
    TrackSet made;
} FollowStarts;

#endif
