/* Reads what a track won and lost in a contest. Most lose few hits, so the runs between those are taken whole. */
#ifndef TPC_TRACK_WINNINGS_H
#define TPC_TRACK_WINNINGS_H

#include "math/bits.h"
#include "track/claims/kernels.h"

/* The rows in which a track won its hit, and those in which it lost it. */
typedef struct {
    RowSet won, lost;
} Winnings;

INLINE Winnings winnings_of(const Claims *claims) {
    Winnings rows = {claims->claimed, claims->lost};
    UNROLL for (int32_t word = 0; word < ROW_WORDS; word++) rows.won.words[word] &= ~rows.lost.words[word];
    return rows;
}

INLINE bool has_row(const RowSet *set, int32_t row) { return set->words[row / 32] >> row % 32 & 1; }

/* The bits of one word for the rows from `from` up to `end`. */
INLINE uint32_t rows_in_word(const RowSet *set, int32_t word, int32_t from, int32_t end) {
    return set->words[word] & low_bits((uint32_t)max_int(end - 32 * word, 0)) &
           ~low_bits((uint32_t)max_int(from - 32 * word, 0));
}

#define EACH_ROW_WORD(word) UNROLL for (int32_t word = 0; (word) < ROW_WORDS; (word)++)
/* The rows of one word's bits, in rising order. */
#define EACH_ROW_IN(row, word, bits)                                                                                   \
    for (int32_t rest_ = (int32_t)(bits), row; rest_ && ((row) = 32 * (word) + trailing_zeros((uint32_t)rest_), true); \
         rest_ = (int32_t)((uint32_t)rest_ & ((uint32_t)rest_ - 1)))
#define EACH_ROW_OF(row, set)                                                                                          \
    EACH_ROW_WORD (word_)                                                                                              \
        EACH_ROW_IN (row, word_, (set)->words[word_])

INLINE int32_t count_rows(const RowSet *set, int32_t from, int32_t end) {
    int32_t count = 0;
    EACH_ROW_WORD (word) count += count_bits(rows_in_word(set, word, from, end));
    return count;
}

/* The row of a set that has `n` before it. */
INLINE int32_t nth_row(const RowSet *set, int32_t n) {
    uint32_t bits = set->words[0];
    int32_t row = 0;
    UNROLL for (int32_t word = 1; word < ROW_WORDS; word++) {
        const int32_t passed = count_bits(bits);
        if (n >= passed) n -= passed, bits = set->words[word], row += 32;
    }
    UNROLL for (int32_t width = 16; width > 0; width /= 2) {
        const int32_t passed = count_bits(bits & low_bits((uint32_t)width));
        if (n >= passed) n -= passed, bits >>= width, row += width;
    }
    return row;
}

/* The first and the last of a set's rows from `from` up to `end`. If it has none there, the last is NONE. */
INLINE void ends_of_rows(const RowSet *set, int32_t from, int32_t end, int32_t *first, int32_t *last) {
    *first = TPC_ROWS, *last = NONE;
    EACH_ROW_WORD (word) {
        const uint32_t bits = rows_in_word(set, word, from, end);
        if (!bits) continue;
        *first = min_int(*first, 32 * word + trailing_zeros(bits));
        *last = 32 * word + 31 - leading_zeros(bits);
    }
}

/* Finds the span of rows with the highest sum of support (Kadane's method). It is from `from` up to `end`, and may
 * have empty rows at both ends. Call add_lost_row for each lost row in turn, and then add_won_rows up to TPC_ROWS. */
typedef struct {
    int32_t sum, start; /* of the best span that ends with the last row so far */
    int32_t next, won;  /* the first row that has not been added, and how many before it were won */
    int32_t best_sum, from, end;
} RowSpan;

INLINE void add_rows(RowSpan *span, int32_t end, int32_t support) {
    if (span->sum <= 0) span->sum = 0, span->start = span->next;
    span->sum += support;
    span->next = end;
    if (span->sum > span->best_sum) span->best_sum = span->sum, span->from = span->start, span->end = end;
}

/* `support` is that of each won row. */
INLINE void add_won_rows(RowSpan *span, const RowSet *won, int32_t end, int32_t support) {
    const int32_t before = span->won;
    span->won = count_rows(won, 0, end);
    add_rows(span, end, support * (span->won - before));
}

INLINE void add_lost_row(RowSpan *span, const RowSet *won, int32_t won_support, int32_t row, int32_t support) {
    if (row > span->next) add_won_rows(span, won, row, won_support);
    add_rows(span, row + 1, support);
}

#endif
