/* Rounds charges and widths as O2 does. */
#ifndef TPC_COMPRESS_SHORTEN_H
#define TPC_COMPRESS_SHORTEN_H

#include "math/prelude.h"

/* The significant bits that O2 keeps, and the limits that it keeps values below. */
enum { CHARGE_BITS = 4, WIDTH_BITS = 3, Q_MAX_LIMIT = 1024, Q_TOTAL_LIMIT = 25600, WIDTH_LIMIT = 256 };

/* Halves round up. A value below 2^16 is exact as a float, whose mantissa is then cut. */
INLINE int32_t shorten_value(int32_t value, int bits, int32_t limit) {
    const int32_t last_kept = 1 << (24 - bits);
    return min_int((int32_t)bits_float((float_bits((float)value) + last_kept / 2) & -last_kept), limit - 1);
}

/* No 25 samples add up to the limit of the total charge. Beyond it, O2 of 2026 has a code for a saturated signal, which
 * rounding would destroy. */
INLINE TpcCluster shorten_cluster(TpcCluster cluster) {
    if (cluster.q_total >= Q_TOTAL_LIMIT) return cluster;
    cluster.q_total = (uint16_t)shorten_value(cluster.q_total, CHARGE_BITS, Q_TOTAL_LIMIT);
    cluster.q_max = (uint16_t)shorten_value(cluster.q_max, CHARGE_BITS, Q_MAX_LIMIT);
    cluster.sigma_pad = (uint8_t)shorten_value(cluster.sigma_pad, WIDTH_BITS, WIDTH_LIMIT);
    cluster.sigma_time = (uint8_t)shorten_value(cluster.sigma_time, WIDTH_BITS, WIDTH_LIMIT);
    return cluster;
}

#endif
