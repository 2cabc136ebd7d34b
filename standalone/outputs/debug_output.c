/* run --debug-rows */
#include <ctype.h>
#include <string.h>

#include "io/npz/table.h"
#include "standalone/outputs/run_output.h"

/* Room that an array's name leaves for ".npy" and its end. */
enum { LONGEST_COLUMN = 58 };

static bool check_names(const TpcResult *result, int number, TpcError *error) {
    const TpcDebugTable *table = &result->debug_tables[number];
    bool plain = isalpha((unsigned char)*table->name);
    for (const char *at = table->name; *at; at++) plain &= isalpha((unsigned char)*at) || *at == '_';
    if (!plain) return tpc_fail(error, TPC_BAD_INPUT, "name the debug rows '%s' with letters and _ alone", table->name);
    for (int i = 0; i < number; i++)
        if (!strcmp(result->debug_tables[i].name, table->name))
            return tpc_fail(error, TPC_BAD_INPUT, "two lines write the debug rows '%s', with different columns",
                            table->name);
    for (int i = 0; i < table->column_count; i++)
        for (int k = -1; k < i; k++)
            if (!strncmp(table->columns[i], k < 0 ? "format" : table->columns[k], LONGEST_COLUMN))
                return tpc_fail(error, TPC_BAD_INPUT, "the debug rows '%s' would have two arrays named '%s'",
                                table->name, table->columns[i]);
    return true;
}

static bool write_rows(const TpcDebugTable *rows, const TrackedEvent *tracked, TpcError *error) {
    Table table = table_begin(error);
    for (int i = 0; i < rows->column_count; i++) {
        NpzArray shape = rows->is_whole[i] ? NPZ_ARRAY("", int32_t, rows->row_count, 1, NULL)
                                           : NPZ_ARRAY("", float, rows->row_count, 1, NULL);
        snprintf(shape.name, sizeof shape.name, "%.*s", LONGEST_COLUMN, rows->columns[i]);
        TpcDebugValue *values = table_add(&table, shape);
        for (uint64_t row = 0; values && row < rows->row_count; row++) values[row] = rows->rows[row].values[i];
    }
    return table_write(&table,
                       string_format("%s/debug-%s.%d.npz", tracked->folder, rows->name, tracked->event->index).text);
}

static bool add_event(void *state, const TrackedEvent *tracked, TpcError *error) {
    (void)state;
    const TpcResult *result = tracked->result;
    if (!result->debug_table_count) fprintf(stderr, "note: event %d: no debug rows\n", tracked->event->index);
    for (int i = 0; i < result->debug_table_count; i++)
        if (!check_names(result, i, error) || !write_rows(&result->debug_tables[i], tracked, error)) return false;
    return true;
}

const RunOutput debug_output = {.want = TPC_WANT_DEBUG_ROWS, .add_event = add_event};
