/* Arrays of a TpcTracks in one buffer of the device, since each download has a fixed cost. */
#ifndef TPC_SETS_BUNDLE_H
#define TPC_SETS_BUNDLE_H

#include "context/stage.h"

/* Every array is in one of these groups. */
enum {
    FITTED_ARRAYS = 1,
    HIT_CLUSTERS = 2,
    HIT_STATES = 4,
    DEDX_ARRAYS = 8,
    TRD_ARRAYS = 16,
    ARRAYS_BUT_TRD = TRD_ARRAYS - 1
};

typedef struct {
    unsigned groups;
    char *memory;
    uint64_t bytes;
} Bundle;

/* Takes room for the arrays of these groups, for the counts that `tracks` has, and points it there. */
Bundle take_bundle(Run *run, unsigned groups, TpcTracks *tracks);
/* Points the same arrays into a copy of the bundle. */
void point_into_copy(const Bundle *bundle, char *copy, TpcTracks *tracks);

#endif
