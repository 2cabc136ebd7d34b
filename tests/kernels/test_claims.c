/* The contest for hits and the reading of its outcome, against plain loops. The kernels are called as functions, so
 * that the test can choose the order of the bids. */
#include "tests/support/helpers.h"

#include "sim/random.h"
#include "stages/sector/select_tracks.h"
#include "track/claims/claim_hits.h"

enum { TRACKS = 6, HITS_PER_ROW = 7, HITS = TPC_ROWS * HITS_PER_ROW, BASE = 10, CONTESTS = 40, ORDERS = 8 };

typedef struct {
    Track tracks[TRACKS];
    RowHit row_hits[TRACKS][TPC_ROWS];
    int32_t rank[TRACKS], track_of_rank[TRACKS], highest[HITS];
    Claims claims[TRACKS];
} Bidding;

static int32_t draw_below(Random *random, int32_t end) { return (int32_t)(random_bits(random) % (uint64_t)end); }

static void draw_order(Random *random, int32_t *order, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        const int32_t other = draw_below(random, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}

/* Empty, or a hit with up to two others, which are parts or runners-up. */
static RowHit draw_row_hit(Random *random, int32_t row) {
    if (draw_below(random, 5) == 0) return (RowHit){NONE, 0};
    int32_t places[HITS_PER_ROW];
    draw_order(random, places, HITS_PER_ROW);
    RowHit row_hit = {row * HITS_PER_ROW + places[0], 0};
    const Other other = draw_below(random, 2) ? PART : RUNNER_UP;
    for (int k = 0; k < ROW_HIT_OTHERS; k++)
        if (draw_below(random, 2)) row_hit.info |= other_bits(places[k + 1] - places[0], other, k);
    return row_hit;
}

/* Hits have the bids of earlier contests. One track has all rows, and one was removed. */
static void draw_bidding(Random *random, Bidding *bidding) {
    *bidding = (Bidding){0};
    draw_order(random, bidding->rank, TRACKS);
    for (int32_t i = 0; i < TRACKS; i++) {
        const int32_t first = i ? draw_below(random, 100) : 0;
        const int32_t last = i ? first + draw_below(random, TPC_ROWS - first) : TPC_ROWS - 1;
        bidding->tracks[i] = (Track){.row_hits = i * TPC_ROWS, .first_row = first, .last_row = last, .hits = i != 1};
        bidding->track_of_rank[bidding->rank[i]] = i;
        for (int32_t row = 0; row < TPC_ROWS; row++) bidding->row_hits[i][row] = draw_row_hit(random, row);
    }
    for (int32_t hit = 0; hit < HITS; hit++) bidding->highest[hit] = draw_below(random, BASE);
}

/* The hit for which a track bids with part k of a row, or NONE. */
static int32_t wanted_by(const Bidding *bidding, int32_t index, int32_t row, int k) {
    const Track *track = &bidding->tracks[index];
    if (track->hits == 0 || row < track->first_row || row > track->last_row) return NONE;
    return row_hit_part(bidding->row_hits[index][row], k);
}

#define EACH_PART(index, row, k)                                                                                       \
    for (int32_t index = 0; (index) < TRACKS; (index)++)                                                               \
        for (int32_t row = 0; (row) < TPC_ROWS; (row)++)                                                               \
            for (int k = 0; (k) <= ROW_HIT_OTHERS; (k)++)

/* First all bids, then all verdicts. */
static void settle_plainly(const Bidding *before, Bidding *after) {
    *after = *before;
    EACH_PART(index, row, k) {
        const int32_t hit = wanted_by(before, index, row, k);
        if (hit != NONE) after->highest[hit] = max_int(after->highest[hit], BASE + before->rank[index]);
    }
    EACH_PART(index, row, k) {
        const int32_t hit = wanted_by(before, index, row, k);
        if (hit == NONE) continue;
        const bool lost = after->highest[hit] != BASE + before->rank[index];
        if (k == 0) after->claims[index].claimed.words[row / 32] |= 1U << row % 32;
        if (k == 0 && lost) after->claims[index].lost.words[row / 32] |= 1U << row % 32;
        if (k > 0 && lost) after->row_hits[index][row].info &= ~other_bits(OTHER_CODES(PART), PART, k - 1);
    }
}

START_TEST(every_bid_but_the_highest_is_lost_in_any_order) {
    static Bidding before, expected, found;
    Random random = 1;
    for (int contest = 0; contest < CONTESTS; contest++) {
        draw_bidding(&random, &before);
        settle_plainly(&before, &expected);
        for (int attempt = 0; attempt < ORDERS; attempt++) {
            int32_t order[TRACKS];
            draw_order(&random, order, TRACKS);
            found = before;
            const ClaimHits args = {found.tracks,
                                    (RowHit *)found.row_hits,

                                    {found.rank, found.track_of_rank, BASE},
                                    found.highest,
                                    found.claims};
            for (int i = 0; i < TRACKS; i++) claim_hits(NULL, &args, order[i], 0);
            REQUIRE(memcmp(found.highest, expected.highest, sizeof found.highest) == 0);
            REQUIRE(memcmp(found.claims, expected.claims, sizeof found.claims) == 0);
            REQUIRE(memcmp(found.row_hits, expected.row_hits, sizeof found.row_hits) == 0);
        }
    }
}
END_TEST

/* `support` gets 1 for a row that was won, -1 for one that was lost, and 0 for an empty one. */
static Claims draw_claims(Random *random, int support[TPC_ROWS]) {
    Claims claims = {0};
    const double empty = random_flat(random), lost = random_flat(random);
    for (int32_t row = 0; row < TPC_ROWS; row++) {
        support[row] = random_flat(random) < empty * empty ? 0 : random_flat(random) < lost ? -1 : 1;
        claims.claimed.words[row / 32] |= (uint32_t)(support[row] != 0) << row % 32;
        claims.lost.words[row / 32] |= (uint32_t)(support[row] < 0) << row % 32;
    }
    return claims;
}

/* Of all spanes with the highest sum, the one that ends first, and of those the shortest. */
static Track best_span(const int support[TPC_ROWS]) {
    Track best = {0};
    int best_sum = 0;
    for (int32_t last = 0; last < TPC_ROWS; last++)
        for (int32_t first = last, sum = 0, won = 0; first >= 0; first--) {
            sum += support[first];
            won += support[first] > 0;
            if (sum <= best_sum) continue;
            best_sum = sum;
            best = (Track){.first_row = first, .last_row = last, .hits = won};
        }
    return best;
}

START_TEST(a_contender_is_cut_back_to_its_best_span) {
    enum { TRACKLETS = 400, MIN_WON = 4, SCORE = 100 };
    Random random = 2;
    int kept_in_all = 0;
    for (int i = 0; i < TRACKLETS; i++) {
        int support[TPC_ROWS], claimed = 0;
        const Claims claims = draw_claims(&random, support);
        for (int32_t row = 0; row < TPC_ROWS; row++) claimed += support[row] != 0;
        const Track expected = best_span(support);
        Track track = {.last_row = TPC_ROWS - 1, .hits = TPC_ROWS, .score = SCORE};
        int32_t kept, rows;
        judge_contenders(NULL, &(JudgeContenders){&claims, MIN_WON, &track, &kept, &rows}, 0);
        REQUIRE(kept == (expected.hits >= MIN_WON) && rows == kept * (expected.last_row - expected.first_row + 1));
        if (!kept) continue;
        REQUIRE(track.first_row == expected.first_row && track.last_row == expected.last_row);
        REQUIRE(track.hits == expected.hits && fabs(track.score - (double)SCORE * expected.hits / claimed) < 1e-4);
        kept_in_all++;
    }
    ck_assert(kept_in_all > TRACKLETS / 4 && kept_in_all < TRACKLETS);
}
END_TEST

START_TEST(rows_are_counted_and_listed_across_the_words_of_a_set) {
    Random random = 3;
    int support[TPC_ROWS];
    Claims claims = draw_claims(&random, support);
    const Winnings rows = winnings_of(&claims);
    for (int32_t from = 0; from < TPC_ROWS; from++)
        for (int32_t end = from + 1, count = 0, first = NONE, last = NONE; end <= TPC_ROWS; end++) {
            if (support[end - 1] > 0) last = end - 1, first = count++ ? first : last;
            REQUIRE(count_rows(&rows.won, from, end) == count);
            int32_t ends[2];
            ends_of_rows(&rows.won, from, end, &ends[0], &ends[1]);
            REQUIRE(ends[1] == last && (!count || ends[0] == first));
            REQUIRE(from > 0 || !count || nth_row(&rows.won, count - 1) == last);
        }
    int32_t next = 0;
    for (int word = 0; word < ROW_WORDS; word++) claims.claimed.words[word] = low_bits(TPC_ROWS - 32 * word);
    EACH_ROW_OF (row, &claims.claimed) REQUIRE(row == next++ && has_row(&rows.lost, row) == (support[row] < 0));
    ck_assert_int_eq(next, TPC_ROWS);
}
END_TEST

SUITE(claims, every_bid_but_the_highest_is_lost_in_any_order, a_contender_is_cut_back_to_its_best_span,
      rows_are_counted_and_listed_across_the_words_of_a_set)
