#include "io/text/csv_table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINES_ABOVE_HEADER = 1000 };

/* ---- the header ---- */

/* Only letters and digits count, in either case: "Q Max" is qmax. */
static bool spells(Span cell, const char *name) {
    for (size_t i = 0; i < cell.length; i++) {
        if (!isalnum((unsigned char)cell.start[i])) continue;
        name += *name == '_';
        if (tolower((unsigned char)cell.start[i]) != *name++) return false;
    }
    return !*name;
}

static int column_named(const CsvTable *table, Span cell) {
    for (int column = 0; column < table->layout->count; column++)
        if (spells(cell, table->layout->columns[column].name) ||
            spells(cell, table->layout->columns[column].other_name))
            return column;
    return CSV_ABSENT;
}

static int stored_cells(const CsvRow *row) { return row->count < CSV_MOST_CELLS ? row->count : CSV_MOST_CELLS; }

/* Tries one line as the header, and returns how many of the required columns it names. */
static int try_header(CsvTable *table, CsvCursor cursor) {
    cursor.next += *cursor.next == '#'; /* as numpy.savetxt writes it */
    for (int column = 0; column < table->layout->count; column++) table->cell_of[column] = CSV_ABSENT;
    if (!csv_next_row(&cursor, &table->header)) return 0;
    table->body = cursor;
    int required = 0;
    for (int cell = 0; cell < stored_cells(&table->header); cell++) {
        const int column = column_named(table, table->header.cells[cell]);
        if (column == CSV_ABSENT || table->cell_of[column] != CSV_ABSENT) continue;
        table->cell_of[column] = cell;
        required += column < table->layout->required;
    }
    return required;
}

static bool check_header(const CsvTable *table, TpcError *error) {
    for (int column = 0; column < table->layout->required; column++)
        if (table->cell_of[column] == CSV_ABSENT)
            return text_fail(table->path, table->header.line, error, "the header has no column '%s'; it needs %s",
                             table->layout->columns[column].name, table->layout->required_names);
    for (int cell = 0; cell < stored_cells(&table->header); cell++) {
        const int column = column_named(table, table->header.cells[cell]);
        if (column != CSV_ABSENT && table->cell_of[column] != cell)
            return text_fail(table->path, table->header.line, error, "columns %d and %d are both '%s'",
                             table->cell_of[column] + 1, cell + 1, table->layout->columns[column].name);
    }
    return true;
}

/* The header is the first line that names the required columns, and its delimiter is the table's. */
static bool find_header(CsvTable *table, TpcError *error) {
    CsvCursor line = {.next = table->text}, best = line;
    int most = 0;
    for (; *line.next && most < table->layout->required && line.line < LINES_ABOVE_HEADER; line.line++) {
        for (const char *delimiter = ",;\t| "; *delimiter; delimiter++) {
            line.delimiter = *delimiter;
            const int named = try_header(table, line);
            /* Words in a title are not a header. */
            const bool prose = *delimiter == ' ' && memchr(line.next, ',', strcspn(line.next, "\n"));
            if (named <= most || prose) continue;
            most = named;
            best = line;
        }
        line.next = text_next_line(line.next);
    }
    if (2 * most < table->layout->required)
        return text_fail(table->path, 1, error, "%s, whose header names the columns %s", table->layout->what_it_is_not,
                         table->layout->required_names);
    try_header(table, best);
    return check_header(table, error);
}

/* ---- the rows ---- */

static Span cell_in(const CsvTable *table, const CsvRow *row, int column) {
    const int cell = table->cell_of[column];
    return cell == CSV_ABSENT || cell >= row->count ? (Span){"", 0} : row->cells[cell];
}

/* Passes over empty rows, comments, and the header again where files were joined. */
static bool next_data_row(const CsvTable *table, CsvCursor *cursor, CsvRow *row, SkippedLines *comments) {
    do {
        while (*cursor->next == '#') {
            if (comments) skipped_add(comments, cursor->line + 1, cursor->next);
            cursor->next = text_next_line(cursor->next);
            cursor->line++;
        }
        if (!csv_next_row(cursor, row)) return false;
        bool repeats_header = true;
        for (int column = 0; repeats_header && column < table->layout->count; column++)
            repeats_header =
                table->cell_of[column] == CSV_ABSENT || column_named(table, cell_in(table, row, column)) == column;
        if ((row->filled && !repeats_header) || row->open_quote) return true;
    } while (true);
}

static char find_decimal_mark(const CsvTable *table) {
    CsvCursor cursor = table->body;
    CsvRow row;
    while (next_data_row(table, &cursor, &row, NULL)) {
        for (int column = 0; column < table->layout->count; column++) {
            const char mark = number_decimal_mark(cell_in(table, &row, column));
            if (mark) return mark;
        }
        if (table->layout->small_column == CSV_ABSENT) continue;
        const Span small = cell_in(table, &row, table->layout->small_column);
        if (memchr(small.start, '.', small.length)) return '.';
        if (memchr(small.start, ',', small.length)) return ',';
    }
    return 0;
}

/* An empty optional cell gives NaN. */
static bool read_cell(const CsvTable *table, const CsvRow *row, int column, double *value, TpcError *error) {
    const Span cell = cell_in(table, row, column);
    const char *name = table->layout->columns[column].name;
    *value = NAN;
    if (!cell.length)
        return column >= table->layout->required || text_fail(table->path, row->line, error, "%s is empty", name);
    const char mark = (char)(table->decimal_mark ? table->decimal_mark : '.');
    if (!number_parse(cell, mark, value))
        return text_fail(table->path, row->line, error, "%s is '%.*s', which is not a number%s", name,
                         SPAN_ARGUMENTS(cell),
                         !number_decimal_mark(cell) ? ""
                         : mark == '.'              ? " with a decimal point, as the file's others are"
                                                    : " with a decimal comma, as the file's others are");
    const char doubtful = table->body.delimiter == ';' ? '.' : ',';
    if (!table->decimal_mark && (memchr(cell.start, ',', cell.length) || memchr(cell.start, doubtful, cell.length)))
        return text_fail(table->path, row->line, error,
                         "%s is '%.*s', which may be a fraction or thousands; save it with two or four decimals, or "
                         "without grouping",
                         name, SPAN_ARGUMENTS(cell));
    return number_column_holds(&table->layout->columns[column], *value) ||
           text_fail(table->path, row->line, error, "%s is '%.*s'; it must be %s", name, SPAN_ARGUMENTS(cell),
                     number_column_range(&table->layout->columns[column]).text);
}

static bool check_shape(const CsvTable *table, const CsvRow *row, TpcError *error) {
    if (row->open_quote) return text_fail(table->path, row->line, error, "a quote is never closed");
    const int columns = table->header.filled;
    if (row->filled <= columns && row->count >= columns) return true;
    const bool surplus = row->filled > columns;
    return text_fail(
        table->path, row->line, error, "the header has %d cells, but this row has %d%s", columns,
        surplus ? row->filled : row->count,
        surplus && table->body.delimiter == ',' ? "; decimal commas need quotes, or semicolons between the cells" : "");
}

bool csv_table_open(CsvTable *table, CsvSource source, const CsvLayout *layout, TpcError *error) {
    char *own_text = source.piped_text ? NULL : text_read(source.path, error);
    *table = (CsvTable){
        .layout = layout, .path = source.path, .text = own_text ? own_text : source.piped_text, .own_text = own_text};
    return table->text && find_header(table, error);
}

void csv_table_close(CsvTable *table) { free(table->own_text); }

uint64_t csv_table_most_rows(const CsvTable *table) {
    uint64_t lines = 1;
    for (const char *end = strchr(table->body.next, '\n'); end; end = strchr(end + 1, '\n')) lines++;
    return lines;
}

bool csv_table_read(CsvTable *table, CsvRowReader take, void *context, TpcError *error) {
    table->decimal_mark = find_decimal_mark(table);
    CsvCursor cursor = table->body;
    CsvRow row;
    while (next_data_row(table, &cursor, &row, NULL)) {
        if (!check_shape(table, &row, error)) return false;
        double values[CSV_MOST_COLUMNS];
        for (int column = 0; column < table->layout->count; column++)
            if (!read_cell(table, &row, column, &values[column], error)) return false;
        TpcError cause;
        if (!take(context, values, &cause)) return text_fail(table->path, row.line, error, "%s", cause.message);
    }
    return true;
}

/* ---- what is left out ---- */

static void note_other_columns(const CsvTable *table, CsvNotes *notes) {
    char ignored[200] = "";
    for (int cell = 0; cell < stored_cells(&table->header); cell++) {
        const Span name = table->header.cells[cell];
        const size_t used = strlen(ignored);
        if (name.length && column_named(table, name) == CSV_ABSENT)
            snprintf(ignored + used, sizeof ignored - used, "%s'%.*s'", used ? ", " : "", SPAN_ARGUMENTS(name));
    }
    if (*ignored) notes->columns = string_format("these columns are ignored: %s", ignored);
}

/* A comment cannot be told from a row that begins with a spreadsheet's error value, such as #N/A or #BEZUG!. */
static void note_other_lines(const CsvTable *table, CsvNotes *notes) {
    SkippedLines above = {0}, comments = {0};
    const char *text = table->text;
    for (uint64_t line = 1; line < table->header.line; line++, text = text_next_line(text))
        if (strspn(text, ",;| \t") < strcspn(text, "\n")) skipped_add(&above, line, text);
    CsvCursor cursor = table->body;
    CsvRow row;
    for (bool more = strchr(cursor.next, '#'); more;) more = next_data_row(table, &cursor, &row, &comments);
    if (above.count) notes->lines_above = skipped_note(&above, "lie above the header and are left out");
    if (comments.count) notes->comments = skipped_note(&comments, "begin with # and are left out");
}

void csv_table_notes(const CsvTable *table, CsvNotes *notes) {
    *notes = (CsvNotes){0};
    note_other_columns(table, notes);
    note_other_lines(table, notes);
}
