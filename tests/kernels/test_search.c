/* How a search scans the tags of a window, and ranks its hits. */
#include "tests/support/helpers.h"
#include "tests/support/wide_lanes.h"

#include "sim/random.h"
#include "track/search/search.h"

typedef void (*Answerer)(const uint8_t *bytes, const ByteQuery *queries, uint8_t barred, int32_t *answers);

static bool has_wide_lanes(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

static void answer_narrow(const uint8_t *bytes, const ByteQuery *queries, uint8_t barred, int32_t *answers) {
    answer_byte_queries(bytes, queries, barred, answers);
}

/* Tries each pad of the range in turn. */
static int32_t answer_plainly(const uint8_t *tags, ByteQuery query, uint8_t barred) {
    int32_t bits = 0;
    for (int i = 0; i < query.count; i++) {
        const int tag = tags[query.begin + i];
        for (int pad = query.low; pad <= query.low + query.span && !(barred && tag >= 128); pad++)
            if ((pad - tag) % 128 == 0) bits |= 1 << i;
    }
    return bits;
}

static void assert_answers(const uint8_t *tags, const ByteQuery *queries, uint8_t barred) {
    const Answerer answerers[] = {answer_narrow, answer_byte_queries_wide};
    for (int way = 0; way < 1 + has_wide_lanes(); way++) {
        int32_t answers[BYTE_QUERIES];
        answerers[way](tags, queries, barred, answers);
        for (const ByteQuery *query = queries; query < queries + BYTE_QUERIES; query++)
            if (answers[query - queries] != answer_plainly(tags, *query, barred))
                ck_abort_msg("way %d, barred %d: %d tags from %d, in pads %d + %d, give %x", way, barred, query->count,
                             query->begin, query->low, query->span, answers[query - queries]);
    }
}

/* A window may begin before the first pad, and reach past 128. */
START_TEST(tags_are_scanned_at_every_alignment_and_count) {
    enum { TAGS = 64, ROUNDS = 12 };
    static const int32_t SPANS[] = {0, 1, 5, 30, 126, TAG_PAD};
    _Alignas(16) uint8_t tags[TAGS + TAG_PADDING];
    Random random = 1;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < sizeof tags; i++) tags[i] = (uint8_t)random_bits(&random);
        for (int32_t count = 0; count <= BATCH_HITS; count++)
            for (int32_t begin = 0; begin + count <= TAGS; begin += BYTE_QUERIES) {
                ByteQuery queries[BYTE_QUERIES];
                for (int k = 0; k < BYTE_QUERIES; k++) {
                    const int32_t from = (begin + (k + round) % BYTE_QUERIES) % (TAGS - count + 1),
                                  span = SPANS[(k + round) % COUNT_OF(SPANS)];
                    /* Its first tag is just outside the range, on its edge, or anywhere. */
                    const int32_t above[] = {-1, 0, span, span + 1, (int32_t)(random_bits(&random) % 256)};
                    queries[k] = (ByteQuery){from, count, tags[from] - above[k % COUNT_OF(above)], span};
                }
                assert_answers(tags, queries, round < ROUNDS / 2 ? FREE_HITS : ALL_HITS);
            }
    }
}
END_TEST

START_TEST(a_range_of_pads_wraps_round_and_skips_taken_hits) {
    _Alignas(16) const uint8_t tags[8 + TAG_PADDING] = {125, 126, 127, 0, 1, 2, TAG_TAKEN | 127, 64};
    for (int32_t low = -2; low <= 126; low += 128) {
        ck_assert_int_eq(LANE(bytes_between(tags, INT(0), INT(8), INT(low), INT(3), ALL_HITS), 0), 0x5e);
        ck_assert_int_eq(LANE(bytes_between(tags, INT(0), INT(8), INT(low), INT(3), FREE_HITS), 0), 0x1e);
    }
}
END_TEST

/* The distance to the runner-up that is remembered, if the two hits have these keys and the nearer one this place. */
static int32_t runner_up_at(float nearest, int32_t second_key, int32_t place) {
    const Nearest ranked = {
        .keys = {INT((float_bits(nearest) & ~PLACE_BITS) | place), INT(second_key | (place + 1)), INT(NO_KEY)}};
    return OTHER_DISTANCE(LANE(runners_up_of(&ranked), 0), RUNNER_UP, 0);
}

/* Where the cells begin shifts all places in a window alike. */
START_TEST(a_runner_up_at_the_limit_counts_wherever_the_cells_begin) {
    const int32_t at_limit = float_bits(0.25F + RUNNER_UP_MARGIN) & ~PLACE_BITS;
    for (int32_t place = 0; place + 1 < WINDOW_HITS; place++) {
        ck_assert_int_eq(runner_up_at(0.25F, at_limit, place), 1);
        ck_assert_int_eq(runner_up_at(0.25F, at_limit + PLACE_BITS + 1, place), 0);
    }
}
END_TEST

SUITE(search, tags_are_scanned_at_every_alignment_and_count, a_range_of_pads_wraps_round_and_skips_taken_hits,
      a_runner_up_at_the_limit_counts_wherever_the_cells_begin)
