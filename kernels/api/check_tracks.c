/* The members of a TpcTracks. */
#include "api/checks.h"

#include <inttypes.h>
#include <math.h>

/* A value may be unknown only where a reader would fill in that it is. */
static bool check_array(const TpcTracks *tracks, const TpcTrackArray *array, TpcError *error) {
    const uint64_t rows = array->per == TPC_PER_HIT ? tracks->hit_count : tracks->count;
    const float *reals = tpc_array_values(tracks, array);
    if (!reals)
        return !rows || array->presence == TPC_WITH_TRD ||
               tpc_fail(error, TPC_BAD_INPUT, "the tracks lack the array %s", array->name);
    for (uint64_t i = 0; array->type[0] == 'f' && i < rows * array->width; i++)
        if (!isfinite(reals[i]) && !(isnan(reals[i]) && isnan(array->fill)))
            return tpc_fail(error, TPC_BAD_INPUT, "row %" PRIu64 " of '%s' cannot hold %g", i / array->width,
                            array->name, reals[i]);
    return true;
}

static bool offsets_rise(const TpcTracks *tracks) {
    const uint64_t *offset = tracks->hit_offset;
    if (!offset) return tracks->hit_count == 0;
    for (uint64_t i = 0; i < tracks->count; i++)
        if (offset[i + 1] < offset[i]) return false;
    return offset[0] == 0 && offset[tracks->count] == tracks->hit_count;
}

bool tpc_check_tracks(const TpcTracks *tracks, TpcError *error) {
    if (tracks->count >= INT32_MAX || tracks->hit_count >= INT32_MAX)
        return tpc_fail(error, TPC_BAD_INPUT, "too many tracks or hits: the limit is %d", INT32_MAX - 1);
    TPC_EACH_TRACK_ARRAY (array)
        if (!check_array(tracks, array, error)) return false;
    for (uint64_t i = 0; i < tracks->count; i++)
        if (tracks->side[i] < -1 || tracks->side[i] > 1)
            return tpc_fail(error, TPC_BAD_INPUT, "row %" PRIu64 " of 'side' is %d, not -1, 0 or 1", i,
                            tracks->side[i]);
    return offsets_rise(tracks) ||
           tpc_fail(error, TPC_BAD_INPUT, "'hit_offset' must rise from 0 to the number of hits");
}
