#include "io/text/cluster_csv.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/cluster_columns.h"
#include "io/o2/event_file.h"
#include "io/o2/truth_file.h"
#include "io/text/csv.h"

enum { ABSENT = -1, LINES_ABOVE_HEADER = 1000 };

typedef struct {
    const char *path;
    const char *text;
    char *own_text; /* the same, unless it is the data set's */
    CsvCursor body; /* after the header */
    CsvRow header;
    int cell_of[COLUMN_COUNT];
    char decimal_mark; /* 0 if no number shows it */
} Table;

/* In the file's order. */
typedef struct {
    TpcCluster *clusters;
    uint16_t *planes;
    uint64_t *labels; /* NULL if they are not wanted */
    uint32_t count;
} Rows;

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

static int column_named(Span cell) {
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (spells(cell, CLUSTER_COLUMNS[column].name) || spells(cell, CLUSTER_COLUMNS[column].other_name))
            return column;
    return ABSENT;
}

static int stored_cells(const CsvRow *row) { return row->count < CSV_MOST_CELLS ? row->count : CSV_MOST_CELLS; }

/* Tries one line as the header, and returns how many of the required columns it names. */
static int try_header(Table *table, CsvCursor cursor) {
    cursor.next += *cursor.next == '#'; /* as numpy.savetxt writes it */
    for (int column = 0; column < COLUMN_COUNT; column++) table->cell_of[column] = ABSENT;
    if (!csv_next_row(&cursor, &table->header)) return 0;
    table->body = cursor;
    int required = 0;
    for (int cell = 0; cell < stored_cells(&table->header); cell++) {
        const int column = column_named(table->header.cells[cell]);
        if (column == ABSENT || table->cell_of[column] != ABSENT) continue;
        table->cell_of[column] = cell;
        required += column < REQUIRED;
    }
    return required;
}

static bool check_header(const Table *table, TpcError *error) {
    for (int column = 0; column < REQUIRED; column++)
        if (table->cell_of[column] == ABSENT)
            return text_fail(table->path, table->header.line, error,
                             "the header has no column '%s'; it needs sector, row, pad and time",
                             CLUSTER_COLUMNS[column].name);
    for (int cell = 0; cell < stored_cells(&table->header); cell++) {
        const int column = column_named(table->header.cells[cell]);
        if (column != ABSENT && table->cell_of[column] != cell)
            return text_fail(table->path, table->header.line, error, "columns %d and %d are both '%s'",
                             table->cell_of[column] + 1, cell + 1, CLUSTER_COLUMNS[column].name);
    }
    return true;
}

/* The header is the first line that names the required columns, and its delimiter is the table's. */
static bool find_header(Table *table, TpcError *error) {
    CsvCursor line = {.next = table->text}, best = line;
    int most = 0;
    for (; *line.next && most < REQUIRED && line.line < LINES_ABOVE_HEADER; line.line++) {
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
    if (most < 2)
        return text_fail(
            table->path, 1, error,
            "neither an O2 event dump nor a CSV of clusters, whose header names the columns sector, row, pad and time");
    try_header(table, best);
    return check_header(table, error);
}

static bool open_table(Table *table, CsvSource source, TpcError *error) {
    char *own_text = source.piped_text ? NULL : text_read(source.path, error);
    *table = (Table){.path = source.path, .text = own_text ? own_text : source.piped_text, .own_text = own_text};
    return table->text && find_header(table, error);
}

/* ---- the rows ---- */

static Span cell_in(const Table *table, const CsvRow *row, int column) {
    const int cell = table->cell_of[column];
    return cell == ABSENT || cell >= row->count ? (Span){"", 0} : row->cells[cell];
}

/* Passes over empty rows, comments, and the header again where files were joined. */
static bool next_data_row(const Table *table, CsvCursor *cursor, CsvRow *row, SkippedLines *comments) {
    do {
        while (*cursor->next == '#') {
            if (comments) skipped_add(comments, cursor->line + 1, cursor->next);
            cursor->next = text_next_line(cursor->next);
            cursor->line++;
        }
        if (!csv_next_row(cursor, row)) return false;
        bool repeats_header = true;
        for (int column = 0; repeats_header && column < COLUMN_COUNT; column++)
            repeats_header = table->cell_of[column] == ABSENT || column_named(cell_in(table, row, column)) == column;
        if ((row->filled && !repeats_header) || row->open_quote) return true;
    } while (true);
}

/* A pad is too small for thousands, so there even 12,345 shows the mark. */
static char find_decimal_mark(const Table *table) {
    CsvCursor cursor = table->body;
    CsvRow row;
    while (next_data_row(table, &cursor, &row, NULL)) {
        for (int column = 0; column < COLUMN_COUNT; column++) {
            const char mark = number_decimal_mark(cell_in(table, &row, column));
            if (mark) return mark;
        }
        const Span pad = cell_in(table, &row, PAD);
        if (memchr(pad.start, '.', pad.length)) return '.';
        if (memchr(pad.start, ',', pad.length)) return ',';
    }
    return 0;
}

/* An empty optional cell gives NaN. */
static bool read_cell(const Table *table, const CsvRow *row, int column, double *value, TpcError *error) {
    const Span cell = cell_in(table, row, column);
    const char *name = CLUSTER_COLUMNS[column].name;
    *value = NAN;
    if (!cell.length) return column >= REQUIRED || text_fail(table->path, row->line, error, "%s is empty", name);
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
    return cluster_column_holds(column, *value) ||
           text_fail(table->path, row->line, error, "%s is '%.*s'; it must be %s", name, SPAN_ARGUMENTS(cell),
                     cluster_column_range(column).text);
}

static bool check_shape(const Table *table, const CsvRow *row, TpcError *error) {
    if (row->open_quote) return text_fail(table->path, row->line, error, "a quote is never closed");
    const int columns = table->header.filled;
    if (row->filled <= columns && row->count >= columns) return true;
    const bool surplus = row->filled > columns;
    return text_fail(
        table->path, row->line, error, "the header has %d cells, but this row has %d%s", columns,
        surplus ? row->filled : row->count,
        surplus && table->body.delimiter == ',' ? "; decimal commas need quotes, or semicolons between the cells" : "");
}

static bool read_rows(const Table *table, Rows *rows, TpcError *error) {
    CsvCursor cursor = table->body;
    CsvRow row;
    while (next_data_row(table, &cursor, &row, NULL)) {
        if (rows->count == TPC_MAX_CLUSTERS)
            return text_fail(table->path, row.line, error, "the limit is %d clusters", TPC_MAX_CLUSTERS);
        if (!check_shape(table, &row, error)) return false;
        double value[COLUMN_COUNT];
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (!read_cell(table, &row, column, &value[column], error)) return false;
        if (rows->labels) rows->labels[rows->count] = value[LABEL] >= 0 ? (uint64_t)value[LABEL] : NOISE_LABEL;
        rows->planes[rows->count] = cluster_from_columns(value, &rows->clusters[rows->count]);
        rows->count++;
    }
    return true;
}

static bool allocate_rows(const Table *table, bool with_labels, Rows *rows, TpcError *error) {
    uint64_t lines = 1;
    for (const char *end = strchr(table->body.next, '\n'); end; end = strchr(end + 1, '\n')) lines++;
    rows->clusters = allocate_array(lines, sizeof *rows->clusters, "the clusters", error);
    rows->planes = allocate_array(lines, sizeof *rows->planes, "the clusters", error);
    if (with_labels) rows->labels = allocate_array(lines, sizeof *rows->labels, "the labels", error);
    return rows->clusters && rows->planes && (rows->labels || !with_labels);
}

static bool give_labels(const Rows *rows, Truth *truth, TpcError *error) {
    truth->label_start = allocate_array(rows->count + 1ULL, sizeof *truth->label_start, "the labels", error);
    for (uint32_t i = 0; truth->label_start && i <= rows->count; i++) truth->label_start[i] = i;
    return truth->label_start && truth_number_labels(truth, rows->labels, rows->count, error);
}

bool cluster_csv_read(CsvSource source, unsigned parts, Event *event, TpcError *error) {
    Table table;
    Rows rows = {0};
    bool ok = open_table(&table, source, error) &&
              allocate_rows(&table, parts & READ_TRUTH && table.cell_of[LABEL] != ABSENT, &rows, error);
    if (ok) table.decimal_mark = find_decimal_mark(&table);
    ok = ok && read_rows(&table, &rows, error) && (!rows.labels || give_labels(&rows, &event->truth, error)) &&
         event_arrange(event, rows.clusters, rows.planes, rows.count, error);
    event->section_count[ID_CLUSTERS] = rows.count;
    free(table.own_text);
    free(rows.clusters);
    free(rows.planes);
    free(rows.labels);
    return ok;
}

/* ---- what is left out ---- */

static void note_other_columns(const Table *table, CsvNotes *notes) {
    char ignored[200] = "";
    for (int cell = 0; cell < stored_cells(&table->header); cell++) {
        const Span name = table->header.cells[cell];
        const size_t used = strlen(ignored);
        if (name.length && column_named(name) == ABSENT)
            snprintf(ignored + used, sizeof ignored - used, "%s'%.*s'", used ? ", " : "", SPAN_ARGUMENTS(name));
    }
    if (*ignored) notes->columns = string_format("these columns are ignored: %s", ignored);
}

/* A comment cannot be told from a row that begins with a spreadsheet's error value, such as #N/A or #BEZUG!. */
static void note_other_lines(const Table *table, CsvNotes *notes) {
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

bool cluster_csv_inspect(CsvSource source, CsvNotes *notes, TpcError *error) {
    *notes = (CsvNotes){0};
    Table table;
    const bool ok = open_table(&table, source, error);
    if (ok) {
        note_other_columns(&table, notes);
        note_other_lines(&table, notes);
    }
    free(table.own_text);
    return ok;
}
