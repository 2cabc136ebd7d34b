#include "io/text/config.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "io/input.h"
#include "io/text/migrations.h"
#include "io/text/text.h"

enum { WORD_SIZE = 128 };
static const char FORMAT_KEY[] = "format";

typedef struct {
    char name[WORD_SIZE], value[WORD_SIZE];
} Assignment;

static Span unquote(Span span) {
    span = span_trim(span);
    const bool quoted = span.length >= 2 && strchr("\"'", *span.start) && span.start[span.length - 1] == *span.start;
    return quoted ? span_trim((Span){span.start + 1, span.length - 2}) : span;
}

/* The name ends at '=', ':' or white space, or at the ';' or ',' of a spreadsheet. */
static bool split(Span line, Assignment *assignment, TpcError *error) {
    size_t length = 0;
    while (length < line.length && !strchr("=:;, \t", line.start[length])) length++;
    const Span name = unquote((Span){line.start, length});
    Span value = span_trim((Span){line.start + length, line.length - length});
    if (value.length && strchr("=:;,", *value.start)) value = (Span){value.start + 1, value.length - 1};
    value = unquote(value);
    if (!name.length || !value.length || name.length >= WORD_SIZE || value.length >= WORD_SIZE)
        return tpc_fail(error, TPC_BAD_INPUT, "expected NAME=VALUE, not '%.*s'", SPAN_ARGUMENTS(line));
    *assignment = (Assignment){"", ""};
    for (size_t i = 0; i < name.length; i++)
        assignment->name[i] = (char)(name.start[i] == '-' ? '_' : tolower((unsigned char)name.start[i]));
    memcpy(assignment->value, value.start, value.length);
    return true;
}

static bool apply(Assignment *assignment, TpcSettings *settings, TpcError *error) {
    const Span value = {assignment->value, strlen(assignment->value)};
    const char mark = number_decimal_mark(value);
    double number;
    if (tpc_setting_find(assignment->name) >= 0 && strchr(value.start, ',') &&
        number_parse(value, mark ? mark : ',', &number)) {
        if (!mark)
            return tpc_fail(error, TPC_BAD_INPUT,
                            "the comma in '%s' may be a decimal mark or group thousands; write %g or %.0f", value.start,
                            number, 1000 * number);
        snprintf(assignment->value, sizeof assignment->value, "%.15g", number);
    }
    return tpc_settings_set(settings, assignment->name, assignment->value, error);
}

bool config_assign(const char *text, TpcSettings *settings, TpcError *error) {
    Assignment assignment;
    if (!split(span_trim((Span){text, strlen(text)}), &assignment, error)) return false;
    if (tpc_setting_find(assignment.name) >= 0 && strchr(assignment.value, ','))
        return tpc_fail(error, TPC_BAD_INPUT,
                        "--set takes one value, with a point for decimals; to try several, use tpctrack scan DATASET "
                        "--vary %s=%s -o DIR",
                        assignment.name, assignment.value);
    return apply(&assignment, settings, error);
}

/* Empty for a line with only a comment, a [section] or a spreadsheet's empty cells. */
static Span content_of(const char *line) {
    Span span = span_trim((Span){line, strcspn(line, "#\n")});
    const char *slashes = memmem(span.start, span.length, "//", 2),
               *semicolon = memmem(span.start, span.length, " ;", 2);
    if (slashes) span.length = (size_t)(slashes - span.start);
    if (semicolon && semicolon < span.start + span.length && memchr(span.start, '=', (size_t)(semicolon - span.start)))
        span.length = (size_t)(semicolon - span.start);
    while (span.length && strchr(";, \t", span.start[span.length - 1])) span.length--;
    const bool ignored =
        span.length && (*span.start == ';' || (*span.start == '[' && span.start[span.length - 1] == ']'));
    return ignored ? (Span){line, 0} : span;
}

/* What the lines so far have said. */
typedef struct {
    int format;
    uint64_t *set_in; /* for each setting, the line that set it */
} Progress;

static bool read_format(const char *value, Progress *progress, TpcError *error) {
    const long format = strtol(value, NULL, 10);
    if (format < FIRST_SETTINGS_FORMAT || format > SETTINGS_FORMAT)
        return tpc_fail(error, TPC_BAD_INPUT, "this version reads config files up to format %d, not %s",
                        SETTINGS_FORMAT, value);
    progress->format = (int)format;
    return true;
}

static bool read_line(Span content, uint64_t line, Progress *progress, TpcSettings *settings, TpcError *error) {
    Assignment assignment;
    if (!split(content, &assignment, error)) return false;
    if (strcmp(assignment.name, FORMAT_KEY) == 0) return read_format(assignment.value, progress, error);
    const String today = string_format("%s", migrate_value(progress->format, assignment.name, assignment.value));
    snprintf(assignment.value, sizeof assignment.value, "%.*s", WORD_SIZE - 1, today.text);
    uint64_t *set_in = progress->set_in;
    const int index = tpc_setting_find(assignment.name);
    const double before = index < 0 ? 0 : tpc_settings_get(settings, index);
    if (!apply(&assignment, settings, error)) return false;
    if (set_in[index] && tpc_settings_get(settings, index) != before)
        return tpc_fail(error, TPC_BAD_INPUT, "line %" PRIu64 " gave %s another value", set_in[index], assignment.name);
    set_in[index] = line;
    return true;
}

/* Words that cannot be a slip for a setting: no '=', no number, and a first word that is far from every name. */
static bool is_title(Span content) {
    enum { SLIP = 3 };
    Assignment words = {"", ""};
    if (memchr(content.start, '=', content.length)) return false;
    if (!split(content, &words, NULL)) snprintf(words.name, sizeof words.name, "%.*s", SPAN_ARGUMENTS(content));
    const Span value = {words.value, strlen(words.value)};
    double number;
    if (number_parse(value, '.', &number) || number_parse(value, ',', &number)) return false;
    for (int i = 0; i < tpc_setting_count(); i++) {
        const char *name = tpc_setting_info(i)->name;
        if (tpc_name_distance(words.name, name) <= (int)strlen(name) / SLIP) return false;
    }
    return true;
}

/* The line after the title, if settings follow it. */
static uint64_t first_setting_line(const char *text) {
    for (uint64_t line = 1; *text; text = text_next_line(text), line++) {
        const Span content = content_of(text);
        if (content.length && !is_title(content)) return line;
    }
    return 1;
}

static bool read_lines(const char *path, const char *text, TpcSettings *settings, String *note, TpcError *error) {
    uint64_t *set_in = allocate_array((uint64_t)tpc_setting_count(), sizeof *set_in, "the settings", error);
    const uint64_t first = first_setting_line(text);
    Progress progress = {FIRST_SETTINGS_FORMAT, set_in};
    SkippedLines title = {0};
    bool ok = set_in;
    for (uint64_t line = 1; ok && *text; text = text_next_line(text), line++) {
        const Span content = content_of(text);
        if (line < first && content.length) skipped_add(&title, line, text);
        if (line >= first && content.length && !read_line(content, line, &progress, settings, error))
            ok = text_fail(path, line, error, "%s%s", error->message,
                           memchr(content.start, '=', content.length) ? "" : " (a comment starts with #)");
    }
    if (title.count)
        *note = string_format("%s: %s", path_brief(path).text,
                              skipped_note(&title, "name no setting and are taken for a title").text);
    free(set_in);
    return ok;
}

static bool read_json(const char *path, const char *text, TpcSettings *settings, TpcError *error) {
    json_error_t fault;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &fault), *value;
    if (!root) return text_fail(path, (uint64_t)fault.line, error, "%s", fault.text);
    json_t *table = json_is_object(json_object_get(root, "settings")) ? json_object_get(root, "settings") : root;
    const char *name;
    bool ok = !json_is_object(table) || migrate_json(root, table) ||
              tpc_fail(error, TPC_NO_RESOURCE, "out of memory for the settings");
    json_object_foreach (table, name, value) {
        char word[WORD_SIZE] = "";
        json_dumpb(value, word, sizeof word - 1, JSON_ENCODE_ANY);
        ok = ok && (tpc_settings_set(settings, name, json_is_string(value) ? json_string_value(value) : word, error) ||
                    tpc_fail(error, TPC_BAD_INPUT, "%s: %s", path_brief(path).text, error->message));
    }
    json_decref(root);
    return ok;
}

bool config_read(const char *path, TpcSettings *settings, String *note, TpcError *error) {
    char *text = text_read(path, error);
    if (!text) return false;
    const bool ok = text[strspn(text, " \t\n")] == '{' ? read_json(path, text, settings, error)
                                                       : read_lines(path, text, settings, note, error);
    if (!span_trim((Span){text, strlen(text)}).length) *note = string_format("%s is empty", path_brief(path).text);
    free(text);
    return ok;
}

void config_range(const TpcSettingInfo *info, char *text, size_t size) {
    if (info->type == TPC_SETTING_SWITCH || info->choices)
        snprintf(text, size, "%s", info->choices ? info->choices : "0|1");
    else
        snprintf(text, size, "%.10g to %.10g", info->min, info->max);
}

static void print_format(FILE *file) { fprintf(file, "%s = %d\n", FORMAT_KEY, SETTINGS_FORMAT); }

static bool is_changed(const TpcSettings *settings, int index) {
    return tpc_settings_get(settings, index) != tpc_settings_get(NULL, index);
}

static void print_setting(FILE *file, const char *lead, const TpcSettings *settings, int index) {
    const TpcSettingInfo *info = tpc_setting_info(index);
    char value[WORD_SIZE], range[WORD_SIZE];
    tpc_settings_format(settings, index, value, sizeof value);
    config_range(info, range, sizeof range);
    fprintf(file, "%-36s # %s (%s)\n", string_format("%s%s = %s", lead, info->name, value).text, info->help, range);
}

void config_print(FILE *file, const TpcSettings *settings) {
    print_format(file);
    for (int i = 0; i < tpc_setting_count(); i++) print_setting(file, is_changed(settings, i) ? "" : "# ", settings, i);
}

void config_print_changed(FILE *file, const TpcSettings *settings) {
    print_format(file);
    for (int i = 0; i < tpc_setting_count(); i++)
        if (is_changed(settings, i)) print_setting(file, "", settings, i);
}

void config_print_as_options(FILE *file, const TpcSettings *settings) {
    for (int i = 0; i < tpc_setting_count(); i++) {
        char value[64];
        tpc_settings_format(settings, i, value, sizeof value);
        if (is_changed(settings, i)) fprintf(file, " --set %s=%s", tpc_setting_info(i)->name, value);
    }
}

void config_pin(FILE *file, const TpcSettings *settings, int index) {
    if (!is_changed(settings, index)) print_setting(file, "", settings, index);
}
