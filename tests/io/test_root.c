/* ROOT files with offsets beyond 32 bits. A hole before the records makes them large without taking room. */
#include "io/root/root.h"
#include "tests/support/helpers.h"

static uint64_t number_at(FILE *file, uint64_t offset, int bytes) {
    uint64_t number = 0;
    ck_assert_int_eq(fseeko(file, (off_t)offset, SEEK_SET), 0);
    while (bytes--) number = number << 8 | (uint8_t)fgetc(file);
    return number;
}

/* Returns where the next record starts. */
static uint64_t check_key(FILE *file, uint64_t at) {
    const int width = at > 2000000000 ? 8 : 4;
    ck_assert_uint_eq(number_at(file, at + 4, 2), width == 8 ? 1004 : 4);
    ck_assert_uint_eq(number_at(file, at + 18, width), at);
    ck_assert_uint_eq(number_at(file, at + 18 + width, width), 100);
    return at + number_at(file, at, 4);
}

static void check_tree_from(uint64_t start) {
    static const uint64_t hit_offset[] = {0, 1, 3};
    static const uint32_t clusters[] = {7, 8, 9};
    const NpzArray array = NPZ_ARRAY("hit_cluster", uint32_t, 3, 1, clusters);
    TpcError error;
    FILE *file = fopen("a.root", "w+b");
    ck_assert(file && fseeko(file, (off_t)start, SEEK_SET) == 0);
    ASSERT_OK(root_write_tree(file, "a.root", &(RootTree){"tracks", "", 2, hit_offset, &array, 1, 1}, &error));

    enum { COUNTS, HITS, TREE, SCHEMA, KEY_LIST, FREE_LIST, END };
    uint64_t at[END + 1] = {start};
    for (int i = 0; i < END; i++) at[i + 1] = check_key(file, at[i]);
    ck_assert(fseeko(file, 0, SEEK_END) == 0 && (uint64_t)ftello(file) == at[END]);
    ck_assert_uint_eq(number_at(file, at[HITS] + number_at(file, at[HITS] + 14, 2) + 8, 4), 9);
    ck_assert_uint_eq(number_at(file, at[KEY_LIST] + number_at(file, at[KEY_LIST] + 14, 2) + 4 + 18, 8), at[TREE]);

    ck_assert_uint_eq(number_at(file, 4, 4), 1062400);
    ck_assert_uint_eq(number_at(file, 12, 8), at[END]);
    ck_assert_uint_eq(number_at(file, 20, 8), at[FREE_LIST]);
    ck_assert_uint_eq(number_at(file, 45, 8), at[SCHEMA]);
    const uint64_t directory = 100 + number_at(file, 36, 4);
    ck_assert_uint_eq(number_at(file, directory, 2), 1005);
    ck_assert_uint_eq(number_at(file, directory + 34, 8), at[KEY_LIST]);
    fclose(file);
}

START_TEST(a_tree_may_cross_2_gb_and_lie_beyond_4) {
    check_tree_from(2000000000 - 10);
    check_tree_from(5000000000);
}

SUITE(root, a_tree_may_cross_2_gb_and_lie_beyond_4)
