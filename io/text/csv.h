/* Splits the text of a table into rows of cells. A cell may be quoted, and may then hold delimiters and line ends. */
#ifndef IO_TEXT_CSV_H
#define IO_TEXT_CSV_H

#include <stdio.h>

#include "io/text/text.h"

enum { CSV_MOST_CELLS = 256 };

typedef struct {
    const char *next;
    char delimiter; /* a space stands for any run of spaces and tabs */
    uint64_t line;  /* the number of lines before `next` */
} CsvCursor;

typedef struct {
    uint64_t line;
    int count;  /* of all cells */
    int filled; /* of the cells up to the last that is not empty */
    bool open_quote;
    Span cells[CSV_MOST_CELLS]; /* trimmed and unquoted; further ones are only counted */
} CsvRow;

/* False at the end of the text. */
bool csv_next_row(CsvCursor *cursor, CsvRow *row);

/* Writes a cell that stays text: quoted where it must be, and after an apostrophe if a spreadsheet would take it for a
 * formula. */
void csv_write_text(FILE *file, const char *text);
/* Writes a comma and a number; the cell of a NaN stays empty. */
void csv_add_number(FILE *file, double value);

#endif
