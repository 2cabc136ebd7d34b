/* The answer of a stage's cuts on two ends. The search for partners and history/hearing.c ask the same function. */
#ifndef TPC_TRACK_PAIRING_CUT_H
#define TPC_TRACK_PAIRING_CUT_H

#include "math/prelude.h"

enum { NO_CUT };

typedef struct {
    int32_t failed;     /* the first of the stage's cuts that did, or NO_CUT */
    float value, limit; /* of the last cut that was tried */
} Cut;

INLINE Cut cut_of(int32_t failed, float value, float limit) {
    const Cut cut = {failed, value, limit};
    return cut;
}

#endif
