/* See debug_rows.h. Tables are sorted by their text and rows by their values, so no thread's timing shows. */
#include "history/debug_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void begin_debug_rows(Run *run) {

    DebugStream debug = {.capacity = run->context.settings.debug_rows, .only = run->context.settings.debug_only};
    TAKE_FILLED(run, debug.index, 1, 0);
    TAKE(run, debug.rows, debug.capacity);
    run->context.debug = debug;
}

/* Cuts the first word off a list, at a comma outside brackets. The list becomes NULL after its last. */
static const char *next_word(char **list) {
    char *word = *list + strspn(*list, " "), *end = word;
    for (int depth = 0; *end && (*end != ',' || depth > 0); end++)
        depth += (strchr("([{", *end) != NULL) - (strchr(")]}", *end) != NULL);
    *list = *end ? end + 1 : NULL;
    *end = 0;
    return word;
}

static TpcDebugTable table_of(DebugSite *site) {
    char *list = site->text;
    TpcDebugTable table = {.name = next_word(&list)};
    for (; list && table.column_count < TPC_DEBUG_COLUMNS; table.column_count++) {
        table.is_whole[table.column_count] = site->whole >> table.column_count & 1;
        table.columns[table.column_count] = next_word(&list);
    }
    return table;
}

/* Gives the number of sites, and each one's place among them. */
static int rank_sites(const DebugSite *sites, int32_t rank[DEBUG_SITES]) {
    int count = 0;
    while (count < DEBUG_SITES && sites[count].key) count++;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < count; k++) {
            const int order = strcmp(sites[k].text, sites[i].text);
            rank[i] += order < 0 || (order == 0 && sites[k].whole < sites[i].whole);
        }
    return count;
}

/* A float's bits as an integer that rises with it. Applied twice, it gives the bits back. */
static int32_t in_order(int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

/* Processors differ in the bits of a NaN, so all become one. */
static void convert_floats(TpcDebugRow *rows, uint64_t count, const TpcDebugTable *tables, bool to_order) {
    for (TpcDebugRow *row = rows; row < rows + count; row++)
        for (int i = 0; i < tables[row->table].column_count; i++) {
            if (tables[row->table].is_whole[i]) continue;
            if (to_order && isnan(row->values[i].real)) row->values[i].real = NAN;
            row->values[i].whole = in_order(row->values[i].whole);
        }
}

static int by_table_and_values(const void *left, const void *right) {
    const TpcDebugRow *a = left, *b = right;
    if (a->table != b->table) return a->table - b->table;
    for (int i = 0; i < TPC_DEBUG_COLUMNS; i++)
        if (a->values[i].whole != b->values[i].whole) return a->values[i].whole < b->values[i].whole ? -1 : 1;
    return 0;
}

static void check_room(Run *run, const DebugIndex *index) {
    const int32_t capacity = run->context.debug.capacity;
    TpcError error = {0};
    if (index->too_many_sites) tpc_fail(&error, TPC_BAD_INPUT, "more than %d lines write debug rows", DEBUG_SITES);
    if (index->rows > (uint64_t)capacity)
        tpc_fail(&error, TPC_BAD_INPUT,
                 "the kernels wrote %" PRIu64 " debug rows, and the setting debug_rows is %" PRId32
                 ": raise it, or pick one track with debug_only",
                 index->rows, capacity);
    if (error.status) device_fail(run->device, error.status, error.message);
}

void end_debug_rows(Run *run, TpcResult *result) {
    const DebugStream debug = run->context.debug;
    DebugIndex *index = debug.index ? device_take_host(run->device, 1, sizeof *index) : NULL;
    if (!index) return;
    device_download(run->device, index, debug.index, sizeof *index);
    if (!device_failed(run->device)) check_room(run, index);
    TpcDebugTable *tables = device_take_host(run->device, DEBUG_SITES, sizeof *tables);
    if (!tables || !index->rows) return;
    TpcDebugRow *rows = device_take_host(run->device, index->rows, sizeof *rows);
    device_download(run->device, rows, debug.rows, index->rows * sizeof *rows);
    if (device_failed(run->device)) return;

    int32_t rank[DEBUG_SITES] = {0};
    const int count = rank_sites(index->sites, rank);
    for (int i = 0; i < count; i++) tables[rank[i]] = table_of(&index->sites[i]);
    for (uint64_t i = 0; i < index->rows; i++) rows[i].table = rank[rows[i].table];
    convert_floats(rows, index->rows, tables, true);
    qsort(rows, index->rows, sizeof *rows, by_table_and_values);
    convert_floats(rows, index->rows, tables, false);
    for (const TpcDebugRow *row = rows; row < rows + index->rows; row++)
        if (tables[row->table].row_count++ == 0) tables[row->table].rows = row;
    result->debug_tables = tables;
    result->debug_table_count = count;
}
