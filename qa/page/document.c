#include "qa/page/document.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "io/text/csv.h"

static const char STYLE[] =
    "body{font:15px/1.45 Helvetica,Arial,sans-serif;color:#1b1f24;background:#fff;max-width:1720px;margin:0 auto;"
    "padding:16px 28px 48px;display:flex;gap:32px;align-items:flex-start}main{flex:1;min-width:0}"
    "nav{order:-1;flex:0 0 190px;position:sticky;top:16px;margin-top:24px;font-size:14px}"
    "nav a{display:block;padding:3px 0;color:#0b5cad;text-decoration:none}nav a:hover{text-decoration:underline}"
    "@media(max-width:900px){body{flex-direction:column;align-items:stretch;gap:0;padding:12px}"
    "nav{position:static;flex:none;margin:0}nav a{display:inline-block;margin-left:14px}main{overflow-x:auto}}"
    "h1{font-size:28px;margin:16px 0 8px}"
    "h2{font-size:20px;margin:32px 0 8px;padding-bottom:4px;border-bottom:1px solid #d0d7de}"
    "p{margin:6px 0;max-width:110ch;overflow-wrap:anywhere}p.good,p.bad{font-size:18px;font-weight:bold}"
    "table{border-collapse:collapse;margin:8px 0;font-variant-numeric:tabular-nums}"
    "th,td{padding:2px 10px;text-align:right;white-space:nowrap}th{border-bottom:1px solid #57606a}"
    ".wide th,.wide td{white-space:normal;overflow-wrap:anywhere}"
    ".left{text-align:left;white-space:normal}tbody tr:nth-child(even){background:#f4f6f8}"
    ".good{color:#00694b}.bad{color:#b3261e;font-weight:bold}"
    ".columns{display:flex;flex-wrap:wrap;gap:0 40px;align-items:flex-start}.columns>svg{width:560px}"
    ".plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(420px,100%),1fr));gap:12px}"
    ".plots.first{grid-template-columns:repeat(auto-fill,minmax(min(310px,100%),1fr))}"
    "svg{max-width:100%;height:auto;cursor:pointer}.plots svg{width:100%}.plots :target{outline:2px solid #0b5cad}"
    ".tiles{display:grid;grid-template-columns:repeat(auto-fill,minmax(190px,1fr));gap:8px;margin:12px 0}"
    ".tiles div{background:#f4f6f8;padding:6px 10px;font-size:13px}.tiles b{display:block;font-size:19px}"
    "td a{color:#0b5cad;text-decoration:none}td a:hover{text-decoration:underline}"
    "@media print{nav{display:none}svg,tr{break-inside:avoid}h2{break-after:avoid}}";

/* A click on a plot saves it as a file of its own. */
static const char SCRIPT[] =
    "for(const plot of document.querySelectorAll('svg'))plot.onclick=()=>{const link=document.createElement('a');"
    "link.href=URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(plot)],{type:'image/svg+xml'}));"
    "link.download=plot.dataset.name+'.svg';link.click()}";

static const char *const TONE_CLASS[] = {"", " class=\"good\"", " class=\"bad\""};

static bool is_control(char c) { return (unsigned char)c < ' ' || c == '\x7f'; }

void html_escape(FILE *file, const char *text) {
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc(is_control(*text) ? ' ' : *text, file);
}

static void put_text(const Document *document, const char *text) {
    if (document->style == DOCUMENT_HTML) {
        html_escape(document->file, text);
        return;
    }
    for (; *text; text++) {
        if (document->style == DOCUMENT_MARKDOWN && strchr("\\`*_[]<>|&~#@$", *text)) fputc('\\', document->file);
        fputc(is_control(*text) ? ' ' : *text, document->file);
    }
}

Document page_begin(FILE *file, const char *title) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"/><title>",
          file);
    html_escape(file, title);
    fprintf(file, "</title>\n<style>%s</style></head>\n<body><main><h1>", STYLE);
    html_escape(file, title);
    fputs("</h1>\n", file);
    return (Document){.file = file, .style = DOCUMENT_HTML};
}

/* The contents are known only now; the style puts them first. */
void page_end(Document *page) {
    fputs("</main><nav><strong>Contents</strong>\n", page->file);
    for (int i = 0; i < page->heading_count; i++) {
        fprintf(page->file, "<a href=\"#section%d\">", i);
        html_escape(page->file, page->headings[i]);
        fputs("</a>\n", page->file);
    }
    fprintf(page->file, "</nav><script>%s</script></body></html>\n", SCRIPT);
}

void document_heading(Document *document, const char *text) {
    static const char *const before[] = {"\n", "### ", "<h2>"}, *const after[] = {"\n", "\n\n", "</h2>\n"};
    if (document->style == DOCUMENT_HTML && document->heading_count < MOST_HEADINGS) {
        fprintf(document->file, "<h2 id=\"section%d\">", document->heading_count);
        snprintf(document->headings[document->heading_count++], HEADING_BYTES, "%s", text);
    } else {
        fputs(before[document->style], document->file);
    }
    put_text(document, text);
    fputs(after[document->style], document->file);
}

void document_paragraph(Document *document, Tone tone, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *bold = document->style == DOCUMENT_MARKDOWN && tone != TONE_PLAIN ? "**" : "";
    static const char *const after[] = {"\n", "\n\n", "</p>\n"};
    if (document->style == DOCUMENT_HTML) fprintf(document->file, "<p%s>", TONE_CLASS[tone]);
    fputs(bold, document->file);
    put_text(document, text);
    fprintf(document->file, "%s%s", bold, after[document->style]);
}

static int characters(const char *text) {
    int count = 0;
    for (; *text; text++) count += (*text & 0xc0) != 0x80;
    return count;
}

enum { COLUMN_GAP = 2 };

/* Blanks are owed until text follows, so that no line ends in them and a cell that is too wide uses up later ones. */
static void put_padded(const Document *document, const Column *column, const char *text, int *owed) {
    const int padding = abs(column->width) - characters(text);
    *owed += COLUMN_GAP + (column->width > 0 ? padding : 0);
    if (*text) {
        const int least = column == document->columns ? 0 : 1, blanks = *owed > least ? *owed : least;
        fprintf(document->file, "%*s", blanks, "");
        put_text(document, text);
        *owed -= blanks;
    }
    *owed += column->width < 0 ? padding : 0;
}

static void put_cell(const Document *document, const Column *column, const char *text, const char *tag, Tone tone,
                     const char *id) {
    const char *bold = tone == TONE_BAD && *text ? "**" : "";
    if (document->style == DOCUMENT_HTML)
        fprintf(document->file, "<%s%s>", tag, column->width < 0 ? " class=\"left\"" : "");
    else
        fprintf(document->file, "| %s", bold);
    const bool linked = *id && document->style == DOCUMENT_HTML;
    if (linked) fprintf(document->file, "<a href=\"#%s\">", id);
    put_text(document, text);
    if (linked) fputs("</a>", document->file);
    if (document->style == DOCUMENT_HTML)
        fprintf(document->file, "</%s>", tag);
    else
        fprintf(document->file, "%s ", bold);
}

/* Columns that are aligned right hold numbers, whose minus is no formula's. */
static void put_csv_cell(const Document *document, const Column *column, const char *text) {
    if (column != document->columns) fputc(',', document->file);
    if (column->width < 0)
        csv_write_text(document->file, text);
    else
        fputs(text, document->file);
}

/* Without `cells`, the row of titles. */
static void put_row(const Document *document, Tone tone, const char *const *cells, const char *id) {
    static const char *const after[] = {"\n", "|\n", "</tr>\n", "\n"};
    if (document->style == DOCUMENT_HTML) fprintf(document->file, "<tr%s>", TONE_CLASS[tone]);
    int owed = document->flush_left ? -COLUMN_GAP : 0;
    for (int i = 0; document->columns[i].title; i++) {
        const char *text = cells ? cells[i] : document->columns[i].title;
        if (document->style == DOCUMENT_TEXT)
            put_padded(document, &document->columns[i], text, &owed);
        else if (document->style == DOCUMENT_CSV)
            put_csv_cell(document, &document->columns[i], text);
        else
            put_cell(document, &document->columns[i], text, cells ? "td" : "th", tone,
                     document->columns[i + 1].title ? "" : id);
    }
    fputs(after[document->style], document->file);
}

void document_table(Document *document, const Column *columns) {
    document->columns = columns;
    enum { MOST_COLUMNS_UNBROKEN = 7 }; /* beyond them, cells are broken rather than the table cut off */
    int count = 0;
    while (columns[count].title) count++;
    if (document->style == DOCUMENT_HTML)
        fprintf(document->file, "<table%s><thead>", count > MOST_COLUMNS_UNBROKEN ? " class=\"wide\"" : "");
    put_row(document, TONE_PLAIN, NULL, "");
    if (document->style == DOCUMENT_HTML) fputs("</thead><tbody>\n", document->file);
    if (document->style != DOCUMENT_MARKDOWN) return;
    for (; columns->title; columns++) fputs(columns->width < 0 ? "|---" : "|--:", document->file);
    fputs("|\n", document->file);
}

void document_row(Document *document, Tone tone, const char *const *cells) { put_row(document, tone, cells, ""); }

void document_linked_row(Document *document, Tone tone, const char *const *cells, const char *id) {
    put_row(document, tone, cells, id);
}

void document_table_end(Document *document) {
    static const char *const after[] = {"", "\n", "</tbody></table>\n", ""};
    fputs(after[document->style], document->file);
    document->columns = NULL;
}
