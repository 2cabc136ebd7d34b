/* Debug rows: one line in a kernel gives a table, with a column for each value, named as it is written.
 *
 *     DEBUG_ROW("name", track, row, chi2);                     in scalar code
 *     DEBUG_LANES(mask, "name", tracks->index, row, chi2);     in code over lanes: a row for each lane of the mask
 *
 * They need `ctx` in scope, and take up to 12 floats or integers of at most 32 bits. Unless rows are wanted, the values
 * are not even computed. The setting debug_only picks rows by their first value. Rows arrive in any order, and
 * debug_rows.c sorts them. */
#ifndef TPC_DEBUG_ROW_H
#define TPC_DEBUG_ROW_H

#include "math/prelude.h"

enum { DEBUG_SITES = 64, DEBUG_TEXT_BYTES = 504 };

/* A line of source that writes rows. Its first row claims a site, and leaves its text there. */
typedef struct {
    int32_t key, whole;          /* a hash of the other two, 0 if the site is free; a bit for each integer value */
    char text[DEBUG_TEXT_BYTES]; /* "name,a, b, c" */
} DebugSite;

typedef struct {
    uint64_t rows, mark; /* the rows asked for, whether or not they fitted; the same before a launch that may repeat */
    int32_t too_many_sites;
    DebugSite sites[DEBUG_SITES];
} DebugIndex;

/* All zero: no rows are wanted. */
typedef struct {
    DebugIndex *index;
    TpcDebugRow *rows;
    int32_t capacity, only;
} DebugStream;

typedef struct {
    int32_t count, whole, words[TPC_DEBUG_COLUMNS];
} DebugValues;

/* Gives the old value. */
INLINE int32_t claim_if_zero(int32_t *word, int32_t value) {
#if TPC_GPU
    return atomicCAS(word, 0, value);
#else
    return __sync_val_compare_and_swap(word, 0, value);
#endif
}

INLINE int32_t debug_site_of(DebugIndex *index, const char *text, int32_t whole) {
    const uint32_t fnv_prime = 16777619;
    uint32_t hash = (uint32_t)whole;
    for (const char *at = text; *at; at++) hash = (hash * fnv_prime) ^ (uint8_t)*at;
    const int32_t key = (int32_t)(hash | 0x80000000U);
    for (int32_t site = 0; site < DEBUG_SITES; site++) {
        DebugSite *slot = &index->sites[site];
        const int32_t old = claim_if_zero(&slot->key, key);
        if (old == 0) slot->whole = whole;
        for (int i = 0; old == 0 && text[i] && i < DEBUG_TEXT_BYTES - 1; i++) slot->text[i] = text[i];
        if (old == 0 || old == key) return site;
    }
    raise_flag(&index->too_many_sites);
    return 0;
}

SELDOM void debug_write(DebugStream stream, const char *text, const DebugValues *values) {
    const int32_t first = values->words[0];
    if (stream.only >= 0 && (values->whole & 1 ? first != stream.only : bits_float(first) != (float)stream.only))
        return;
    const uint64_t at = atomic_add_wide(&stream.index->rows, 1);
    if (at >= (uint64_t)stream.capacity) return;
    stream.rows[at].table = debug_site_of(stream.index, text, values->whole);
    for (int i = 0; i < TPC_DEBUG_COLUMNS; i++) stream.rows[at].values[i].whole = values->words[i];
}

/* The bits of one lane of a value, or of a scalar. */
INLINE int32_t debug_word(const void *value, size_t size, int lane) {
    const uint8_t *bytes = (const uint8_t *)value + (size > sizeof(int32_t) ? lane * sizeof(int32_t) : 0);
    return (int32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24);
}

#if TPC_GPU
#define DEBUG_AUTO auto
#define DEBUG_REQUIRE static_assert
#else
#define DEBUG_AUTO __auto_type
#define DEBUG_REQUIRE _Static_assert
#endif

/* Adding 0 widens small integers, and makes -0 into +0. Half of 1 is 0 in an integer's type alone. */
#define DEBUG_ADD(value)                                                                                               \
    {                                                                                                                  \
        const DEBUG_AUTO debug_value = (value) + 0;                                                                    \
        const DEBUG_AUTO debug_half = (0 * debug_value + 1) / 2;                                                       \
        DEBUG_REQUIRE(sizeof debug_value == 4 || (sizeof debug_value > 8 && DEBUG_TAKES_LANES),                        \
                      "cast values to 32 bits, and use DEBUG_LANES for Real and Int");                                 \
        debug_values.whole |= (debug_word(&debug_half, sizeof debug_half, debug_lane) == 0) << debug_values.count;     \
        debug_values.words[debug_values.count++] = debug_word(&debug_value, sizeof debug_value, debug_lane);           \
    }

/* clang-format off */
#define DEBUG_ADD_1(value) DEBUG_ADD(value)
#define DEBUG_ADD_2(value, ...) DEBUG_ADD(value) DEBUG_ADD_1(__VA_ARGS__)
#define DEBUG_ADD_3(value, ...) DEBUG_ADD(value) DEBUG_ADD_2(__VA_ARGS__)
#define DEBUG_ADD_4(value, ...) DEBUG_ADD(value) DEBUG_ADD_3(__VA_ARGS__)
#define DEBUG_ADD_5(value, ...) DEBUG_ADD(value) DEBUG_ADD_4(__VA_ARGS__)
#define DEBUG_ADD_6(value, ...) DEBUG_ADD(value) DEBUG_ADD_5(__VA_ARGS__)
#define DEBUG_ADD_7(value, ...) DEBUG_ADD(value) DEBUG_ADD_6(__VA_ARGS__)
#define DEBUG_ADD_8(value, ...) DEBUG_ADD(value) DEBUG_ADD_7(__VA_ARGS__)
#define DEBUG_ADD_9(value, ...) DEBUG_ADD(value) DEBUG_ADD_8(__VA_ARGS__)
#define DEBUG_ADD_10(value, ...) DEBUG_ADD(value) DEBUG_ADD_9(__VA_ARGS__)
#define DEBUG_ADD_11(value, ...) DEBUG_ADD(value) DEBUG_ADD_10(__VA_ARGS__)
#define DEBUG_ADD_12(value, ...) DEBUG_ADD(value) DEBUG_ADD_11(__VA_ARGS__)
#define DEBUG_ADDER(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) DEBUG_ADD_##count
/* clang-format on */

#define DEBUG_WRITE(takes_lanes, text, ...)                                                                            \
    enum { DEBUG_TAKES_LANES = (takes_lanes) };                                                                        \
    DebugValues debug_values = {0, 0, {0}};                                                                            \
    DEBUG_ADDER(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(__VA_ARGS__);                                   \
    debug_write(ctx->debug, text, &debug_values)

#define DEBUG_ROW(name, ...)                                                                                           \
    do {                                                                                                               \
        if (!ctx->debug.index) break;                                                                                  \
        const int debug_lane = 0;                                                                                      \
        DEBUG_WRITE(0, name "," #__VA_ARGS__, __VA_ARGS__);                                                            \
    } while (0)

#define DEBUG_LANES(mask, name, ...)                                                                                   \
    do {                                                                                                               \
        if (!ctx->debug.index) break;                                                                                  \
        const Int debug_wanted = one_if(mask);                                                                         \
        EACH_LANE (debug_lane) {                                                                                       \
            if (!LANE(debug_wanted, debug_lane)) continue;                                                             \
            DEBUG_WRITE(1, name "," #__VA_ARGS__, __VA_ARGS__);                                                        \
        }                                                                                                              \
    } while (0)

#endif
