#include "io/npz/table.h"

#include <stdlib.h>

#include "io/input.h"

Table table_begin(TpcError *error) {
    Table table = {.error = error};
    COLUMN(&table, int32_t, format, 1, 1);
    if (format) *format = TABLE_FORMAT;
    return table;
}

void *table_add(Table *table, NpzArray shape) {
    if (table->failed) return NULL;
    void *values = NULL;
    if (table->count < MOST_TABLE_COLUMNS)
        values = allocate_array(shape.rows, npz_row_bytes(&shape), "a table", table->error);
    else
        tpc_fail(table->error, TPC_NO_RESOURCE, "a table has more than %d columns", MOST_TABLE_COLUMNS);
    shape.data = values;
    table->failed = !values;
    if (values) table->columns[table->count++] = shape;
    return values;
}

bool table_write(Table *table, const char *path) {
    const bool ok = !table->failed && npz_write(path, table->columns, table->count, table->error);
    while (table->count) free((void *)table->columns[--table->count].data);
    return ok;
}

bool table_read(const char *path, bool (*is_wanted)(const char *member), Npz *archive, TpcError *error) {
    if (!npz_read_some(path, is_wanted, archive, error)) return false;
    const NpzArray *format = npz_find(archive, "format");
    if (!format || (format->rows == 1 && npz_value(format, 0) == TABLE_FORMAT)) return true;
    npz_free(archive);
    return tpc_fail(error, TPC_BAD_INPUT, "%s is not a table of format %d; a newer tpctrack may read it", path,
                    TABLE_FORMAT);
}
