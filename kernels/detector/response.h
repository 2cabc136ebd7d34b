/* How the pads respond: their gains, which dE/dx divides by, and which of them are dead.
 *
 * A TpcResponse is one block of memory without pointers, so a plain copy brings it to a device. */
#ifndef TPC_DETECTOR_RESPONSE_H
#define TPC_DETECTOR_RESPONSE_H

#include "context/context.h"
#include "math/lanes.h"

/* Every plane has room for so many pads. Those beyond the end of its row are like its last. */
enum { RESPONSE_PADS = 160 };

struct TpcResponse {
    uint64_t hash; /* of all the rest, by which a device knows the copy that it has */
    int32_t has_gains, has_dead_pads;
    float per_gain[TPC_PLANES * RESPONSE_PADS];    /* what a cluster's total charge is multiplied by */
    float per_peak_gain[TPC_CHAMBERS];             /* what its peak charge is multiplied by, on top of that */
    int32_t dead[TPC_PLANES * RESPONSE_PADS / 32]; /* a bit for each pad */
};

/* The first rows of the three outer read-out chambers. */
enum { OROC1_ROW = 63, OROC2_ROW = 97, OROC3_ROW = 127, CHAMBERS_PER_SECTOR = TPC_CHAMBERS / TPC_SECTORS };

/* Which of a sector's chambers a row is in: 0 for the inner one. */
INLINE int32_t chamber_of_row(int32_t row) { return (row >= OROC1_ROW) + (row >= OROC2_ROW) + (row >= OROC3_ROW); }

/* The index of the pad that is nearest to a place, given in steps from the first pad's centre. */
INLINE Int nearest_pad(Int sector, Int row, Int steps) {
    const Int pad = (vmax_int(steps, 0) + STEPS_PER_PAD / 2) / STEPS_PER_PAD;
    return (sector * TPC_ROWS + row) * RESPONSE_PADS + vmin_int(pad, RESPONSE_PADS - 1);
}

/* Asking is apart from looking at the answer, so that a GPU can do other things meanwhile. */
INLINE Int dead_pads_around(const TpcResponse *response, Int pad, Mask mask) {
    return load_ints(response->dead, pad >> 5, mask);
}
INLINE Mask is_dead(Int pads_around, Int pad) { return ((pads_around >> (pad & 31)) & 1) != 0; }

#endif
