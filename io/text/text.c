#include "io/text/text.h"

#include <ctype.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"

static const char NO_BREAK_SPACE[] = "\xc2\xa0";

bool text_fail(const char *path, uint64_t line, TpcError *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return tpc_fail(error, TPC_BAD_INPUT, "%s, line %" PRIu64 ": %s", path_brief(path).text, line, cause);
}

static char *from_utf16(const char *path, char *bytes, size_t *size, TpcError *error) {
    size_t room = 2 * *size;
    char *text = allocate_array(room + 1, 1, "the text", error), *end = text;
    if (!text) return NULL;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)converter != -1;
    const bool ok = opened && iconv(converter, &bytes, size, &end, &room) != (size_t)-1;
    if (opened) iconv_close(converter);
    *size = (size_t)(end - text);
    if (ok) return text;
    free(text);
    tpc_fail(error, TPC_BAD_INPUT, "%s starts as UTF-16 text but is damaged; save it as UTF-8", path);
    return NULL;
}

static void unify_line_ends(char *text) {
    const char *from = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    for (; *from; from++) {
        if (from[0] == '\r' && from[1] == '\n') continue;
        *text++ = (char)(*from == '\r' ? '\n' : *from);
    }
    *text = '\0';
}

char *text_read(const char *path, TpcError *error) {
    size_t size;
    char *text = input_whole(path, &size, error);
    if (text && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)) {
        char *bytes = text;
        text = from_utf16(path, bytes, &size, error);
        free(bytes);
    }
    if (!text) return NULL;
    if (strlen(text) == size) {
        unify_line_ends(text);
        return text;
    }
    tpc_fail(error, TPC_BAD_INPUT, "%s, offset %zu: not a text file, as it has a zero byte; save it as UTF-8 text",
             path_brief(path).text, strlen(text));
    free(text);
    return NULL;
}

const char *text_next_line(const char *text) {
    text += strcspn(text, "\n");
    return text + (*text == '\n');
}

void skipped_add(SkippedLines *skipped, uint64_t line, const char *text) {
    if (skipped->count++) return;
    skipped->first_line = line;
    skipped->first = text;
}

String skipped_note(const SkippedLines *skipped, const char *what) {
    const Span first = {skipped->first, strcspn(skipped->first, "\n")};
    return string_format("lines that %s: %" PRIu64 ", the first is line %" PRIu64 " ('%.*s')", what, skipped->count,
                         skipped->first_line, SPAN_ARGUMENTS(first));
}

/* The length of `prefix` if the span starts with it, else 0. */
static size_t starts_with(Span span, const char *prefix) {
    const size_t length = strlen(prefix);
    return span.length >= length && memcmp(span.start, prefix, length) == 0 ? length : 0;
}

static Span after(Span span, size_t length) { return (Span){span.start + length, span.length - length}; }

Span span_trim(Span span) {
    while (span.length) {
        const size_t space = isspace((unsigned char)*span.start) ? 1 : starts_with(span, NO_BREAK_SPACE);
        if (space)
            span = after(span, space);
        else if (isspace((unsigned char)span.start[span.length - 1]))
            span.length--;
        else if (span.length >= 2 && starts_with(after(span, span.length - 2), NO_BREAK_SPACE))
            span.length -= 2;
        else
            break;
    }
    return span;
}

static size_t leading_digits(Span span) {
    size_t count = 0;
    while (count < span.length && isdigit((unsigned char)span.start[count])) count++;
    return count;
}

/* The length of the separator, if the span starts with one and three digits. */
static size_t group_separator(Span span, char decimal_mark) {
    const char *const separators[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", NO_BREAK_SPACE, "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; span.length > 3 && i < sizeof separators / sizeof *separators; i++) {
        const size_t length = starts_with(span, separators[i]);
        if (length && leading_digits(after(span, length)) == 3) return length;
    }
    return 0;
}

bool number_parse(Span number, char decimal_mark, double *value) {
    char plain[64], *end = plain;
    if (number.length >= sizeof plain) return false;
    const size_t minus = starts_with(number, "-") + starts_with(number, "\xe2\x88\x92");
    if (minus) *end++ = '-';
    number = after(number, minus ? minus : starts_with(number, "+"));
    size_t digits = leading_digits(number), separator = 0;
    const bool may_group = digits >= 1 && digits <= 3 && *number.start != '0';
    do {
        memcpy(end, number.start + separator, digits);
        end += digits;
        number = after(number, separator + digits);
        separator = may_group ? group_separator(number, decimal_mark) : 0;
        digits = 3;
    } while (separator);
    for (size_t i = 0; i < number.length; i++) {
        const char next = number.start[i];
        if (next != decimal_mark && !isdigit((unsigned char)next) && !strchr("eE+-", next)) return false;
        *end++ = (char)(next == decimal_mark ? '.' : next);
    }
    *end = '\0';
    char *stop;
    *value = strtod(plain, &stop);
    return stop == end && end > plain && isfinite(*value);
}

char number_decimal_mark(Span number) {
    double value;
    const bool point = number_parse(number, '.', &value), comma = number_parse(number, ',', &value);
    return (char)(point == comma ? 0 : point ? '.' : ',');
}
