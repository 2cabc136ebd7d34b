/* Distortion maps with absurd values in some rows. */
#include "tests/support/helpers.h"
#include "tests/support/plain_map.h"
#include "tests/support/sketch.h"

static float shift_in(int row) { return 2 - 0.01f * (float)row; }

/* Shifts in y. The first so many knots of the rows from `first` to `last` are wild. */
static TpcDistortion *map_with_wild_rows(int first, int last, int wild_knots) {
    static PlainMap map;
    for (int row = 0; row < TPC_ROWS; row++) {
        shift_plain_row(&map, row, 1, shift_in(row));
        for (int knot = 0; row >= first && row <= last && knot < wild_knots; knot++) map.knots[row][knot][1] = 1e21f;
    }
    return plain_distortion(&map, 1);
}

static float shift_of(const TpcDistortion *distortion, int row) {
    float shift[3];
    tpc_distortion_shift(distortion, TPC_FORWARD, 7 * TPC_ROWS + row, 3, 40, shift);
    return shift[1];
}

START_TEST(wild_knots_are_taken_from_the_other_rows) {
    static const int WILD[][3] = {{0, 4, PLAIN_MAP_KNOTS}, {60, 70, 1}, {140, TPC_ROWS - 1, 2}};
    for (int i = 0; i < COUNT_OF(WILD); i++) {
        TpcDistortion *distortion = map_with_wild_rows(WILD[i][0], WILD[i][1], WILD[i][2]);
        for (int row = 0; row < TPC_ROWS; row++) ck_assert_float_eq_tol(shift_of(distortion, row), shift_in(row), 1e-4);
        tpc_distortion_destroy(distortion);
    }
}
END_TEST

START_TEST(a_knot_that_is_wild_in_every_row_shifts_nothing) {
    TpcDistortion *distortion = map_with_wild_rows(0, TPC_ROWS - 1, PLAIN_MAP_KNOTS);
    ck_assert_float_eq(shift_of(distortion, 50), 0);
    tpc_distortion_destroy(distortion);
}
END_TEST

START_TEST(a_note_counts_the_wild_splines) {
    TpcDistortion *distortion = map_with_wild_rows(0, 4, PLAIN_MAP_KNOTS);
    sketch_begin();
    sketch_fly((Flight){.phi = 45 * DEGREE, .tgl = 0.4, .qpt = 0.7, .time0 = 500});
    trial.detector.distortion = distortion;
    const TpcResult *result = sketch_track();
    ck_assert_int_eq(result->note_count, 1);
    ASSERT_CONTAINS(result->notes[0].what, "distortion map");
    ck_assert_int_eq(result->notes[0].count, 5 * TPC_SECTORS);
    tpc_distortion_destroy(distortion);
}
END_TEST

SUITE(wild_maps, wild_knots_are_taken_from_the_other_rows, a_knot_that_is_wild_in_every_row_shifts_nothing,
      a_note_counts_the_wild_splines)
