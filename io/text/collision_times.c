#include "io/text/collision_times.h"

#include <stdlib.h>

#include "io/input.h"
#include "io/sorted.h"
#include "io/text/csv_table.h"
#include "tpctrack_host.h"

enum { EVENT, TIME0, COLUMNS };

static const NumberColumn TIME_COLUMNS[COLUMNS] = {{"event", "frame", 0, INT32_MAX, true},
                                                   {"time0", "collision_time", -FARTHEST_TIME0, FARTHEST_TIME0, false}};

static const CsvLayout LAYOUT = {.columns = TIME_COLUMNS,
                                 .count = COLUMNS,
                                 .required = COLUMNS,
                                 .small_column = CSV_ABSENT,
                                 .required_names = "event and time0",
                                 .what_it_is_not = "not a CSV of collision times"};

typedef struct {
    int event;
    float time0;
} Row;

typedef struct {
    Row *at;
    size_t count;
} Rows;

static bool take_row(void *context, const double *values, TpcError *error) {
    (void)error;
    Rows *rows = context;
    rows->at[rows->count++] = (Row){(int)values[EVENT], (float)values[TIME0] + 0.0F};
    return true;
}

static int by_event_and_time(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->event != b->event) return a->event < b->event ? -1 : 1;
    return (a->time0 > b->time0) - (a->time0 < b->time0);
}

static bool arrange(const char *path, Rows rows, CollisionTimes *times, TpcError *error) {
    if (!rows.count) return tpc_fail(error, TPC_BAD_INPUT, "%s has a header, but no collision times", path);
    qsort(rows.at, rows.count, sizeof *rows.at, by_event_and_time);
    for (size_t i = TPC_MAX_COLLISION_TIMES; i < rows.count; i++)
        if (rows.at[i].event == rows.at[i - TPC_MAX_COLLISION_TIMES].event)
            return tpc_fail(error, TPC_BAD_INPUT, "%s has too many times for event %d; the limit is %d", path,
                            rows.at[i].event, TPC_MAX_COLLISION_TIMES);
    times->event = allocate_array(rows.count, sizeof *times->event, "the collision times", error);
    times->time0 = allocate_array(rows.count, sizeof *times->time0, "the collision times", error);
    if (!times->event || !times->time0) return false;
    for (size_t i = 0; i < rows.count; i++) {
        times->event[i] = rows.at[i].event;
        times->time0[i] = rows.at[i].time0;
    }
    times->count = rows.count;
    return true;
}

bool collision_times_read(const char *path, CollisionTimes *times, CsvNotes *notes, TpcError *error) {
    *times = (CollisionTimes){0};
    CsvTable table;
    Rows rows = {0};
    if (csv_table_open(&table, (CsvSource){.path = path}, &LAYOUT, error))
        rows.at = allocate_array(csv_table_most_rows(&table), sizeof *rows.at, "the collision times", error);
    const bool ok = rows.at && csv_table_read(&table, take_row, &rows, error) && arrange(path, rows, times, error);
    if (ok)
        csv_table_notes(&table, notes);
    else
        collision_times_free(times);
    csv_table_close(&table);
    free(rows.at);
    return ok;
}

void collision_times_free(CollisionTimes *times) {
    free(times->event);
    free(times->time0);
    *times = (CollisionTimes){0};
}

TpcCollisionTimes collision_times_of(const CollisionTimes *times, int event) {
    const size_t first = count_below(times->event, times->count, event),
                 end = count_below(times->event, times->count, event + 1LL);
    return first == end ? (TpcCollisionTimes){0} : (TpcCollisionTimes){times->time0 + first, (uint32_t)(end - first)};
}

uint64_t collision_times_hash(const CollisionTimes *times) {
    const uint64_t of_events = tpc_hash_bytes(0, times->event, times->count * sizeof *times->event);
    return tpc_hash_bytes(of_events, times->time0, times->count * sizeof *times->time0);
}
