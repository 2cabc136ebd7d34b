/* See track_table.h. */
#include "track/sets/track_table.h"

#include "math/kalman.h"

/* clang-format off */
#define FIT_ARRAYS(X) \
    X(x, float, 1) X(alpha, float, 1) X(param, float, PARAMETERS) X(cov, float, COVARIANCES) \
    X(outer_x, float, 1) X(outer_alpha, float, 1) X(outer_param, float, PARAMETERS) X(outer_cov, float, COVARIANCES) \
    X(chi2, float, 1) X(ndf, int32_t, 1)
#define OTHER_ARRAYS(X) X(time0, float, 1) X(flags, uint8_t, 1) X(dedx_total, float, 1) X(dedx_peak, float, 1)
/* clang-format on */
#define PLUS_BYTES(name, type, width) +sizeof(type) * (width)
_Static_assert(0 FIT_ARRAYS(PLUS_BYTES) OTHER_ARRAYS(PLUS_BYTES) == 0 TPC_TRACK_ARRAYS(PLUS_BYTES),
               "every array is in a bundle");

/* The next array of a bundle, of which so many bytes are `used`. */
static void *next_array(char *bundle, uint64_t *used, uint64_t bytes) {
    enum { ALIGNMENT = 256 };
    void *array = bundle ? bundle + *used : NULL;
    *used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return array;
}

#define LAY_OUT(name, type, width) tracks->name = next_array(bundle, &used, tracks->count * (width) * sizeof(type));

/* These two point the arrays into a bundle, which may be NULL, and return its size. */
static uint64_t lay_out_fits(TpcTracks *tracks, char *bundle) {
    uint64_t used = 0;
    FIT_ARRAYS(LAY_OUT)
    return used;
}

static uint64_t lay_out_others(TpcTracks *tracks, char *bundle, bool finished) {
    uint64_t used = 0;
    tracks->hit_offset = next_array(bundle, &used, (tracks->count + 1) * sizeof *tracks->hit_offset);
    OTHER_ARRAYS(LAY_OUT)
    if (!finished) return used;
    TPC_DEDX_ARRAYS(LAY_OUT)
    TPC_HYPOTHESIS_ARRAYS(LAY_OUT)
    return used;
}

TrackTable take_table(Run *run, int64_t count, bool finished) {
    TrackTable table = {.arrays.count = (uint64_t)count, .finished = finished};
    const uint64_t of_fits = lay_out_fits(&table.arrays, NULL),
                   of_others = lay_out_others(&table.arrays, NULL, finished);
    lay_out_fits(&table.arrays, TAKE(run, table.fits, of_fits));
    lay_out_others(&table.arrays, TAKE(run, table.others, of_others), finished);
    device_fill(run->device, table.fits, 0, finished ? 0 : of_fits);
    device_fill(run->device, table.others, 0, finished ? sizeof *table.arrays.hit_offset : of_others);
    return table;
}

void hand_over_fits(Run *run, TrackTable *table, TpcTracks *host) {
    host->count = table->arrays.count;
    lay_out_fits(host, EXPORT(run, table->fits, lay_out_fits(host, NULL)));
    table->fits = NULL;
}

void hand_over_table(Run *run, TrackTable *table, TpcTracks *host) {
    if (table->fits) hand_over_fits(run, table, host);
    lay_out_others(host, EXPORT(run, table->others, lay_out_others(host, NULL, table->finished)), table->finished);
    table->others = NULL;
}
