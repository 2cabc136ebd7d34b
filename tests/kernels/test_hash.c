/* The hash sees every bit of a track set. */
#include "tests/support/helpers.h"

#include "tpctrack.h"
#include "tpctrack_host.h"

static void assert_each_byte_counts(const TpcTracks *tracks, void *array, size_t bytes, const char *name) {
    const uint64_t hash = tpc_tracks_hash(tracks);
    for (unsigned char *byte = array; byte < (unsigned char *)array + bytes; byte++) {
        *byte ^= 0x80;
        if (tpc_tracks_hash(tracks) == hash) ck_abort_msg("the hash misses a byte of %s", name);
        *byte ^= 0x80;
    }
    ck_assert_uint_eq(tpc_tracks_hash(tracks), hash);
}

START_TEST(every_byte_of_every_array_counts) {
    enum { COUNT = 3 };
    static uint64_t values[TPC_TRACK_ARRAY_COUNT][15 * COUNT];
    TpcTracks tracks = {.count = COUNT, .hit_count = COUNT};
    TPC_EACH_TRACK_ARRAY (array) {
        tpc_array_point(&tracks, array, values[array - tpc_track_arrays]);
        tpc_array_fill(&tracks, array);
    }
    ck_assert(tracks.trd_tracklet[COUNT * TPC_TRD_LAYERS - 1] == TPC_NONE && tracks.mass[COUNT - 1] == 0.13957F);
    TPC_EACH_TRACK_ARRAY (array)
        assert_each_byte_counts(&tracks, tpc_array_values(&tracks, array), tpc_array_bytes(&tracks, array),
                                array->name);
}
END_TEST

START_TEST(length_and_order_count) {
    static const uint64_t words[] = {1, 2, 1, 0, 0};
    ck_assert_uint_ne(tpc_hash_bytes(0, words, 16), tpc_hash_bytes(0, words + 1, 16));
    ck_assert_uint_ne(tpc_hash_bytes(0, words + 3, 8), tpc_hash_bytes(0, words + 3, 9));
}
END_TEST

START_TEST(all_empty_sets_are_alike) {
    uint64_t offset = 0;
    ck_assert_uint_eq(tpc_tracks_hash(&(TpcTracks){0}), tpc_tracks_hash(&(TpcTracks){.hit_offset = &offset}));
}
END_TEST

START_TEST(every_part_of_a_large_array_counts) {
    enum { HITS = 5000011, PARTS = 16 };
    static uint8_t states[HITS];
    const TpcTracks tracks = {.hit_count = HITS, .hit_state = states};
    const uint64_t hash = tpc_tracks_hash(&tracks);
    for (int64_t edge = 0; edge < 2 * (int64_t)PARTS; edge++) {
        uint8_t *byte = &states[HITS * ((edge + 1) / 2) / PARTS - edge % 2];
        *byte = 1;
        ck_assert_uint_ne(tpc_tracks_hash(&tracks), hash);
        *byte = 0;
    }
}
END_TEST

SUITE(hash, every_part_of_a_large_array_counts, every_byte_of_every_array_counts, length_and_order_count,
      all_empty_sets_are_alike)
