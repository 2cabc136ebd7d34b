/* Why a track was removed.  */
#ifndef TPC_TRACK_REMOVAL_H
#define TPC_TRACK_REMOVAL_H

#include "math/prelude.h"

typedef enum {
    REMOVAL_NONE, /* or by the quick fit of its ends, which notes nothing */
    REMOVAL_NO_START,
    REMOVAL_SCORE,
    REMOVAL_CLONE,
    REMOVAL_HITS,
    REMOVAL_OWN_SCORE
} RemovalKind;

typedef struct {
    int32_t kind;
    float value; /* the one that failed the cut */
} Removal;

INLINE void note_removal(Removal *removals, int32_t track, RemovalKind kind, float value) {
    const Removal removal = {kind, value};
    removals[track] = removal;
}

#endif
