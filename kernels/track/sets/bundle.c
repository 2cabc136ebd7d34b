/* See bundle.h. */
#include "track/sets/bundle.h"

#include <string.h>

static unsigned group_of(const TpcTrackArray *array) {
    if (array->per == TPC_PER_HIT) return strcmp(array->name, "hit_cluster") == 0 ? HIT_CLUSTERS : HIT_STATES;
    if (array->presence == TPC_WITH_TRD) return TRD_ARRAYS;
    return strncmp(array->name, "dedx_", strlen("dedx_")) == 0 ? DEDX_ARRAYS : FITTED_ARRAYS;
}

/* Returns the bytes that they need. `memory` is NULL if there is none yet, or after a failure. */
static uint64_t lay_out(unsigned groups, char *memory, TpcTracks *tracks) {
    enum { ALIGNMENT = 256 };
    uint64_t used = 0;
    TPC_EACH_TRACK_ARRAY (array) {
        if (!(group_of(array) & groups)) continue;
        tpc_array_point(tracks, array, memory ? memory + used : NULL);
        used += (tpc_array_bytes(tracks, array) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return used;
}

Bundle take_bundle(Run *run, unsigned groups, TpcTracks *tracks) {
    Bundle bundle = {.groups = groups, .bytes = lay_out(groups, NULL, tracks)};
    lay_out(groups, TAKE(run, bundle.memory, bundle.bytes), tracks);
    return bundle;
}

void point_into_copy(const Bundle *bundle, char *copy, TpcTracks *tracks) { lay_out(bundle->groups, copy, tracks); }
