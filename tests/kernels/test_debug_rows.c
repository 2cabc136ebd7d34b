/* Debug rows, through the two lines that the kernels have: "partners" in scalar code and "turns" in lanes. */
#include "tests/support/helpers.h"
#include "tests/support/sketch.h"

#include "io/npz/npz.h"

static const TpcResult *rows_from(TpcTracker *tracker, TpcError *error) {
    return tpc_track(tracker, &trial.detector, trial.settings, trial.event, TPC_WANT_DEBUG_ROWS, error);
}

static TpcTracker *tracker_with(TpcTrackerOptions options) {
    TpcError error;
    TpcTracker *tracker = tpc_tracker_create(&options, &error);
    ASSERT_OK(tracker);
    return tracker;
}

START_TEST(rows_have_their_names_types_and_values) {
    TpcError error;
    sketch_begin();
    sketch_fly(looper_around(170, 50 * DEGREE, 25, 40, 0.2, 1));
    const uint64_t hash = tpc_tracks_hash(&sketch_track()->tracks);
    TpcTracker *tracker = tracker_with((TpcTrackerOptions){.debug = TPC_DEBUG_GARBAGE});
    trial_set("debug_only", 1);
    const TpcResult *result = rows_from(tracker, &error);
    ASSERT_OK(result);
    ck_assert_uint_eq(tpc_tracks_hash(&result->tracks), hash);
    const TpcDebugTable *turns = &result->debug_tables[result->debug_table_count - 1];
    ck_assert_str_eq(turns->name, "turns");
    ck_assert_str_eq(turns->columns[1], "one_if(outer)");
    ck_assert(turns->column_count == 5 && turns->is_whole[1] && !turns->is_whole[2] && turns->row_count == 2);
    for (int outer = 0; outer < 2; outer++) {
        const TpcDebugValue *values = turns->rows[outer].values;
        ck_assert(values[0].whole == 1 && values[1].whole == outer);
        ck_assert_double_eq_tol(values[2].real, outer ? 195 : 145, 1);
    }
    trial_set("debug_rows", 1);
    ck_assert(!rows_from(tracker, &error) && error.status == TPC_BAD_INPUT);
    ASSERT_CONTAINS(error.message, "the setting debug_rows is 1");
    tpc_tracker_destroy(tracker);
}
END_TEST

/* The first run takes a GPU if there is one. */
START_TEST(every_backend_writes_the_same_files) {
    const char *run = "tpctrack run sample --debug-rows --set follow_across_sectors=0";
    shell_ok("tpctrack generate sample --collisions 1 --dndeta 30 && %s --threads 3 -o a", run);
    shell_ok("TPCTRACK_CPU=baseline %s --backend cpu --threads 1 -o b", run);
    shell_ok("cmp a/debug-partners.0.npz b/debug-partners.0.npz && cmp a/debug-turns.0.npz b/debug-turns.0.npz");
    TpcError error;
    Npz table;
    ASSERT_OK(npz_read("a/debug-partners.0.npz", &table, &error));
    const NpzArray *index = npz_find(&table, "index"), *mismatch = npz_find(&table, "list.mismatch[0]");
    ck_assert(index && mismatch && index->rows > 20 && *index->type == 'i' && *mismatch->type == 'f');
    for (uint64_t i = 1; i < index->rows; i++) REQUIRE(npz_value(index, i - 1) < npz_value(index, i));
    npz_free(&table);
}
END_TEST

SUITE(debug_rows, rows_have_their_names_types_and_values, every_backend_writes_the_same_files)
