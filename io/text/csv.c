#include "io/text/csv.h"

#include <math.h>
#include <string.h>

static const char *skip_blanks(const char *text, char delimiter) {
    while (*text == ' ' || (*text == '\t' && delimiter != '\t')) text++;
    return text;
}

/* The quote that closes a cell, or the end of the text. A doubled quote stands for itself. */
static const char *closing_quote(CsvCursor *cursor, const char *text) {
    for (; *text && (*text != '"' || text[1] == '"'); text += *text == '"' ? 2 : 1) cursor->line += *text == '\n';
    return text;
}

static Span next_cell(CsvCursor *cursor, CsvRow *row) {
    const char stops[] = {'\n', cursor->delimiter, (char)(cursor->delimiter == ' ' ? '\t' : '\n'), '\0'};
    const char *start = skip_blanks(cursor->next, cursor->delimiter);
    const char *end = *start == '"' ? closing_quote(cursor, start + 1) : start;
    row->open_quote |= *start == '"' && !*end;
    cursor->next = end + strcspn(end, stops);
    const Span cell = span_trim((Span){start, (size_t)(cursor->next - start)});
    const bool quoted = *start == '"' && *end && end + 1 == cell.start + cell.length;
    return quoted ? span_trim((Span){start + 1, cell.length - 2}) : cell;
}

bool csv_next_row(CsvCursor *cursor, CsvRow *row) {
    if (!*cursor->next) return false;
    row->line = ++cursor->line;
    row->count = row->filled = 0;
    row->open_quote = false;
    for (char stop = cursor->delimiter; stop && stop != '\n'; cursor->next += stop != '\0') {
        const Span cell = next_cell(cursor, row);
        if (row->count < CSV_MOST_CELLS) row->cells[row->count] = cell;
        row->count += row->count < INT32_MAX;
        if (cell.length) row->filled = row->count;
        stop = *cursor->next;
    }
    return true;
}

void csv_write_text(FILE *file, const char *text) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n");
    if (quoted) fputc('"', file);
    if (*text && strchr("=+-@\t\r", *text)) fputc('\'', file);
    for (; *text; text++) {
        if (*text == '"') fputc('"', file);
        fputc(*text, file);
    }
    if (quoted) fputc('"', file);
}

void csv_add_number(FILE *file, double value) {
    fputc(',', file);
    if (!isnan(value)) fprintf(file, "%.10g", value);
}
