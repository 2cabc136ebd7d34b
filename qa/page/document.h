/* Headings, paragraphs and tables, written as plain text, Markdown or HTML; a table alone also as CSV. Whatever is
 * passed in stays text. */
#ifndef QA_PAGE_DOCUMENT_H
#define QA_PAGE_DOCUMENT_H

#include <stdbool.h>
#include <stdio.h>

typedef enum { DOCUMENT_TEXT, DOCUMENT_MARKDOWN, DOCUMENT_HTML, DOCUMENT_CSV } DocumentStyle;
typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD } Tone;

/* A list of columns ends with {0}. */
typedef struct {
    const char *title;
    int width; /* in plain text; negative for a column that is aligned left */
} Column;

enum { MOST_HEADINGS = 40, HEADING_BYTES = 100 };

typedef struct {
    FILE *file;
    DocumentStyle style;
    bool flush_left;                             /* tables in plain text are not indented */
    const Column *columns;                       /* of the open table */
    char headings[MOST_HEADINGS][HEADING_BYTES]; /* for a page's table of contents */
    int heading_count;
} Document;

/* These two enclose a whole HTML page, which needs no other file. */
Document page_begin(FILE *file, const char *title);
void page_end(Document *page);

void document_heading(Document *document, const char *text);
void document_paragraph(Document *document, Tone tone, const char *format, ...) __attribute__((format(printf, 3, 4)));
void document_table(Document *document, const Column *columns);
void document_row(Document *document, Tone tone, const char *const *cells);
/* On a page, the row's last cell links to the element with this id, unless that is empty. */
void document_linked_row(Document *document, Tone tone, const char *const *cells, const char *id);
void document_table_end(Document *document);

void html_escape(FILE *file, const char *text);

#endif
