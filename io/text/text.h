/* Text files and numbers as people and their spreadsheets save them. */
#ifndef IO_TEXT_TEXT_H
#define IO_TEXT_TEXT_H

#include "io/string_value.h"
#include "tpctrack.h"

/* A file in UTF-8, or in UTF-16 with a byte order mark, as a string without the mark and with \n for every kind of
 * line end. The caller frees it. NULL on failure. */
char *text_read(const char *path, TpcError *error);

/* After the next \n, or at the end of the text. */
const char *text_next_line(const char *text);

/* A piece of a longer text. */
typedef struct {
    const char *start;
    size_t length;
} Span;

/* Without white space at its ends, no-break spaces included. */
Span span_trim(Span span);
/* For "%.*s" in a message. */
#define SPAN_ARGUMENTS(span) (int)((span).length < 60 ? (span).length : 60), (span).start

/* Fails as bad input with "<file>, line <line>: <cause>". */
bool text_fail(const char *path, uint64_t line, TpcError *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The decimal mark that a number shows, '.' or ','. 0 if it has none, or if it may as well group thousands: 1,234. */
char number_decimal_mark(Span number);
/* Reads a finite number with this decimal mark. The other mark, a space or an apostrophe may group thousands. */
bool number_parse(Span number, char decimal_mark, double *value);

/* Lines that a reader passes over, for a note that counts them and quotes the first. */
typedef struct {
    uint64_t count, first_line;
    const char *first;
} SkippedLines;

void skipped_add(SkippedLines *skipped, uint64_t line, const char *text);
/* "lines that <what>: 2, the first is line 7 ('...')" */
String skipped_note(const SkippedLines *skipped, const char *what);

#endif
