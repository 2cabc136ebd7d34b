/* Operations on lanes as AVX2 does them; the tests themselves are compiled for any processor. */
#ifndef TESTS_SUPPORT_WIDE_LANES_H
#define TESTS_SUPPORT_WIDE_LANES_H

#include "math/lanes.h"

/* The arguments of bytes_between in one lane. */
typedef struct {
    int32_t begin, count, low, span;
} ByteQuery;

/* A multiple of every number of lanes. */
enum { BYTE_QUERIES = 16 };

INLINE void answer_byte_queries(const uint8_t *bytes, const ByteQuery *queries, uint8_t barred, int32_t *answers) {
    for (int first = 0; first < BYTE_QUERIES; first += LANES) {
        Int index = INT(first);
        EACH_LANE (lane) LANE(index, lane) += lane;
#define EACH_QUERY(member) GATHER_INT(queries, index, member, everywhere(true))
        const Int bits =
            bytes_between(bytes, EACH_QUERY(begin), EACH_QUERY(count), EACH_QUERY(low), EACH_QUERY(span), barred);
#undef EACH_QUERY
        store_ints(answers, index, bits, everywhere(true));
    }
}

/* On x86-64, the caller must check that the processor has AVX2 and FMA. */
void answer_byte_queries_wide(const uint8_t *bytes, const ByteQuery *queries, uint8_t barred, int32_t *answers);

#endif
