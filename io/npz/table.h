/* Columns that are made for one NumPy archive:
 *
 *     Table table = table_begin(error);
 *     COLUMN(&table, float, pad, rows, 1);      declares `float *pad`, all zero, and names the array after it
 *     if (!table.failed) fill them;
 *     return table_write(&table, path);         frees them, also after a failure */
#ifndef IO_NPZ_TABLE_H
#define IO_NPZ_TABLE_H

#include "io/npz/npz.h"

enum { TABLE_FORMAT = 1, MOST_TABLE_COLUMNS = 40 };

typedef struct {
    NpzArray columns[MOST_TABLE_COLUMNS];
    int count;
    bool failed;
    TpcError *error;
} Table;

/* Its first array is `format`. */
Table table_begin(TpcError *error);
/* Room for an array of this name, type and shape. NULL once the table has failed. */
void *table_add(Table *table, NpzArray shape);
bool table_write(Table *table, const char *path);

/* The wanted members of a table, among which `format` should be. A table without it counts as of today's. */
bool table_read(const char *path, bool (*is_wanted)(const char *member), Npz *archive, TpcError *error);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a variable */
#define COLUMN(table, type, name, rows, width) type *name = table_add(table, NPZ_ARRAY(#name, type, rows, width, NULL))

#endif
