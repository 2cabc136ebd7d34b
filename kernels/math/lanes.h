/* Lanes: one piece of code that works on many tracks at once.
 *
 * Real, Int, the unsigned Word and Mask hold one value per lane. On the CPU they are vectors of LANES values; on a GPU
 * they are plain scalars and the lanes are the threads of a warp. Code over lanes branches only on what all lanes agree
 * on, such as any(mask), and a lane's result never depends on its companions. Only exactly rounded operations are
 * offered.
 *
 * Every backend has, among others:
 *
 *   gather_words, scatter_words   a word at base + stride * index
 *   load_own, store_own           the entries for the very items and live lanes that a kernel was called with
 *   gather_bytes                  a byte; three more must be readable
 *   gather_pairs, scatter_pairs   both words of an array of 8-byte records; lanes outside the mask keep what they had
 *   gather_quads                  four aligned words at base + stride * index, in every lane
 *   count_lanes, lanes_before     how many lanes a mask has in all, and before each lane
 *   add_for_all_lanes             one atomic addition, whose old value they all get
 *   bytes_between                 bit i, for i below count (at most 31), says that bytes[begin + i] has no barred bit
 *                                 and lies from low to low + span, modulo 128. `span` is at most 127, `barred` 0 or
 *                                 128, `bytes` aligned to 16, and 32 bytes from begin + count on must be readable
 */
#ifndef TPC_LANES_H
#define TPC_LANES_H

#include "math/prelude.h"

#if TPC_GPU
#include "math/lanes_gpu.h"
#else
#include "math/lanes_cpu.h"
#endif

/* These take lanes or scalars. */
#define pick(mask, yes, no) pick_reals(mask, REAL(yes), REAL(no))
#define pick_int(mask, yes, no) pick_ints(mask, INT(yes), INT(no))
#define mad(a, b, c) fused_multiply_add(REAL(a), REAL(b), REAL(c))
#define vmin(a, b) min_of_reals(REAL(a), REAL(b))
#define vmax(a, b) max_of_reals(REAL(a), REAL(b))
#define vmin_int(a, b) min_of_ints(INT(a), INT(b))
#define vmax_int(a, b) max_of_ints(INT(a), INT(b))
/* A NaN becomes `low`. */
#define clamp(value, low, high) vmin(vmax(value, low), high)
#define clamp_int(value, low, high) vmin_int(vmax_int(value, low), high)

/* Reads or writes one 32-bit member of array[index], in the lanes of `mask`; the others read 0. */
#define GATHER(array, index, member, mask) as_real(GATHER_INT(array, index, member, mask))
#define GATHER_INT(array, index, member, mask) gather_words(&(array)->member, sizeof *(array), index, mask)
#define SCATTER(array, index, member, value, mask) SCATTER_INT(array, index, member, as_int(REAL(value)), mask)
#define SCATTER_INT(array, index, member, value, mask)                                                                 \
    scatter_words(&(array)->member, sizeof *(array), index, INT(value), mask)

INLINE Int load_ints(const int32_t *array, Int index, Mask mask) { return gather_words(array, 4, index, mask); }
INLINE Real load_reals(const float *array, Int index, Mask mask) {
    return as_real(gather_words(array, 4, index, mask));
}
INLINE void store_ints(int32_t *array, Int index, Int value, Mask mask) { scatter_words(array, 4, index, value, mask); }

INLINE void store_bytes(uint8_t *bytes, Int index, Int value, Mask mask) {
    EACH_LANE_OF (lane, mask) bytes[LANE(index, lane)] = (uint8_t)LANE(value, lane);
}

INLINE Int one_if(Mask mask) { return pick_int(mask, 1, 0); }
INLINE Mask everywhere(bool condition) { return INT((int32_t)condition) != 0; }
INLINE Real square(Real a) { return a * a; }

INLINE Real sign_of(Real a) { return pick(a < 0.0f, -1.0f, 1.0f); }
/* Towards zero; safe for any value. */
INLINE Int to_int(Real a) { return truncate_in_range(clamp(a, -1e9f, 1e9f)); }

#endif
