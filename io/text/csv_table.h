/* A table of numbers with named columns, as people and their spreadsheets save it. docs/data.md has the forms that are
 * accepted. */
#ifndef IO_TEXT_CSV_TABLE_H
#define IO_TEXT_CSV_TABLE_H

#include "io/number_column.h"
#include "io/text/csv.h"

enum { CSV_ABSENT = -1, CSV_MOST_COLUMNS = 16 };

typedef struct {
    const NumberColumn *columns;
    int count, required; /* the required ones come first */
    int small_column;    /* one too small for thousands, where even 12,345 shows the decimal mark; or CSV_ABSENT */
    const char *required_names, *what_it_is_not; /* for messages: "a and b", "not a CSV of things" */
} CsvLayout;

typedef struct {
    const char *path;
    const char *piped_text; /* if the path is a pipe, which can be read only once: all that came from it */
} CsvSource;

typedef struct {
    const CsvLayout *layout;
    const char *path;
    const char *text;
    char *own_text; /* the same, unless it is the source's */
    CsvCursor body; /* after the header */
    CsvRow header;
    int cell_of[CSV_MOST_COLUMNS]; /* or CSV_ABSENT */
    char decimal_mark;             /* 0 if no number shows it */
} CsvTable;

/* Fails if there is no header. Close the table even then. */
bool csv_table_open(CsvTable *table, CsvSource source, const CsvLayout *layout, TpcError *error);
void csv_table_close(CsvTable *table);
uint64_t csv_table_most_rows(const CsvTable *table);

/* Takes one row, whose values are within their columns' limits, or NaN where an optional one is not given. */
typedef bool (*CsvRowReader)(void *context, const double *values, TpcError *error);
bool csv_table_read(CsvTable *table, CsvRowReader take, void *context, TpcError *error);

/* The columns and lines that are left out. Each is empty if there are none. */
typedef struct CsvNotes {
    String columns, lines_above, comments;
} CsvNotes;

void csv_table_notes(const CsvTable *table, CsvNotes *notes);

#endif
