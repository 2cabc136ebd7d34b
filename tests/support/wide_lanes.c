#include "tests/support/wide_lanes.h"

void answer_byte_queries_wide(const uint8_t *bytes, const ByteQuery *queries, uint8_t barred, int32_t *answers) {
    answer_byte_queries(bytes, queries, barred, answers);
}
