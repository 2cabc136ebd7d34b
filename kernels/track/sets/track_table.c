/* See track_table.h. */
#include "track/sets/track_table.h"

#include <string.h>

typedef enum { BUNDLE_FITS, BUNDLE_OTHERS, NO_BUNDLE } Bundle;

static Bundle bundle_of(const TpcTrackArray *array) {
    static const char *const OF_FITS[] = {"x",           "alpha",       "param",     "cov",  "outer_x",
                                          "outer_alpha", "outer_param", "outer_cov", "chi2", "ndf"};
    for (size_t i = 0; i < sizeof OF_FITS / sizeof *OF_FITS; i++)
        if (strcmp(array->name, OF_FITS[i]) == 0) return BUNDLE_FITS;
    return array->per == TPC_PER_HIT || array->presence == TPC_WITH_TRD ? NO_BUNDLE : BUNDLE_OTHERS;
}

/* The next array of a bundle, of which so many bytes are `used`. */
static void *next_array(char *bundle, uint64_t *used, uint64_t bytes) {
    enum { ALIGNMENT = 256 };
    void *array = bundle ? bundle + *used : NULL;
    *used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return array;
}

/* Points the arrays of a bundle into its memory, which may be NULL, and returns its size. */
static uint64_t lay_out(TpcTracks *tracks, Bundle bundle, char *memory) {
    uint64_t used = 0;
    TPC_EACH_TRACK_ARRAY (array)
        if (bundle_of(array) == bundle)
            tpc_array_point(tracks, array, next_array(memory, &used, tpc_array_bytes(tracks, array)));
    return used;
}

TrackTable take_table(Run *run, int64_t count, bool finished) {
    TrackTable table = {.arrays.count = (uint64_t)count};
    const uint64_t of_fits = lay_out(&table.arrays, BUNDLE_FITS, NULL);
    const uint64_t of_others = lay_out(&table.arrays, BUNDLE_OTHERS, NULL);
    lay_out(&table.arrays, BUNDLE_FITS, TAKE(run, table.fits, of_fits));
    lay_out(&table.arrays, BUNDLE_OTHERS, TAKE(run, table.others, of_others));
    device_fill(run->device, table.fits, 0, finished ? 0 : of_fits);
    device_fill(run->device, table.others, 0, finished ? sizeof *table.arrays.hit_offset : of_others);
    return table;
}

void hand_over_fits(Run *run, TrackTable *table, TpcTracks *host) {
    host->count = table->arrays.count;
    lay_out(host, BUNDLE_FITS, EXPORT(run, table->fits, lay_out(host, BUNDLE_FITS, NULL)));
    table->fits = NULL;
}

void hand_over_table(Run *run, TrackTable *table, TpcTracks *host) {
    if (table->fits) hand_over_fits(run, table, host);
    lay_out(host, BUNDLE_OTHERS, EXPORT(run, table->others, lay_out(host, BUNDLE_OTHERS, NULL)));
    table->others = NULL;
}
