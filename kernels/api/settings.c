/* Settings by name and as text, all derived from settings_table.h. */
#include "context/settings_table.h"

#include "api/environment.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SWITCH_INFO(name, initial, help) {#name, help, TPC_SETTING_SWITCH, initial, 0, 1, NULL},
#define INTEGER_INFO(name, initial, min, max, help) {#name, help, TPC_SETTING_INTEGER, initial, min, max, NULL},
#define REAL_INFO(name, initial, min, max, help) {#name, help, TPC_SETTING_REAL, initial, min, max, NULL},
#define CHOICE_INFO(name, initial, choices, help) {#name, help, TPC_SETTING_CHOICE, initial, 0, 0, choices},
static const TpcSettingInfo INFO[] = {TPC_SETTINGS(SWITCH_INFO, INTEGER_INFO, REAL_INFO, CHOICE_INFO)};

#define OFFSET(name, ...) offsetof(TpcSettings, name),
static const size_t OFFSETS[] = {TPC_SETTINGS(OFFSET, OFFSET, OFFSET, OFFSET)};

enum { COUNT = sizeof INFO / sizeof *INFO, LONGEST_NAME = 64 };

_Static_assert(offsetof(TpcSettings, chamber_gain_0_0) == sizeof(TpcSettings) - sizeof(float[TPC_CHAMBERS]),
               "the chambers' gains come last");

int tpc_setting_count(void) { return COUNT; }

int chamber_gain_setting(int chamber) { return COUNT - TPC_CHAMBERS + chamber; }

const TpcSettingInfo *tpc_setting_info(int index) { return index >= 0 && index < COUNT ? &INFO[index] : NULL; }

int tpc_setting_find(const char *name) {
    USE_DEFAULT_ENVIRONMENT;
    for (int i = 0; name && i < COUNT; i++)
        if (strcasecmp(name, INFO[i].name) == 0) return i;
    return -1;
}

void settings_store(TpcSettings *settings, int index, double value) {
    void *field = (char *)settings + OFFSETS[index];
    if (INFO[index].type == TPC_SETTING_REAL)
        *(float *)field = (float)value + 0.0F; /* -0 becomes 0 */
    else
        *(int32_t *)field = (int32_t)value;
}

double tpc_settings_get(const TpcSettings *settings, int index) {
    if (!tpc_setting_info(index)) return NAN;
    if (!settings) return INFO[index].type == TPC_SETTING_REAL ? (float)INFO[index].initial : INFO[index].initial;
    const void *field = (const char *)settings + OFFSETS[index];
    return INFO[index].type == TPC_SETTING_REAL ? (double)*(const float *)field : (double)*(const int32_t *)field;
}

TpcSettings *tpc_settings_create(void) {
    TpcSettings *settings = calloc(1, sizeof *settings);
    for (int i = 0; settings && i < COUNT; i++) settings_store(settings, i, INFO[i].initial);
    return settings;
}

void tpc_settings_destroy(TpcSettings *settings) { free(settings); }

/* The edit distance between what was typed, of which LONGEST_NAME letters count, and a name. */
int tpc_name_distance(const char *typed, const char *name) {
    const int length = (int)strnlen(typed, LONGEST_NAME);
    int row[LONGEST_NAME + 1];
    for (int i = 0; i <= LONGEST_NAME; i++) row[i] = i;
    for (; *name; name++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            const int replace = diagonal + (tolower((unsigned char)typed[i - 1]) != tolower((unsigned char)*name));
            const int skip = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = replace < skip ? replace : skip;
        }
    }
    return row[length];
}

static const char *nearest_name(const char *typed) {
    int best = 0;
    for (int i = 1; i < COUNT; i++)
        if (tpc_name_distance(typed, INFO[i].name) < tpc_name_distance(typed, INFO[best].name)) best = i;
    return INFO[best].name;
}

/* Word `index` of a list joined by '|', or NULL. */
static const char *word_at(const char *words, int index, size_t *length) {
    for (; index > 0; index--) {
        words = strchr(words, '|');
        if (!words) return NULL;
        words++;
    }
    *length = strcspn(words, "|");
    return words;
}

static int find_word(const char *words, const char *text) {
    for (int i = 0;; i++) {
        size_t length;
        const char *word = word_at(words, i, &length);
        if (!word) return -1;
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) return i;
    }
}

static bool read_number(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value) && fabs(*value) < 1e38;
}

/* A word of the list, or a number below `count`. Scripts write 1 as 1.0 at the slightest touch. -1 if it is neither. */
static int find_word_or_number(const char *words, int count, const char *text) {
    double number;
    const bool is_number = read_number(text, &number) && number >= 0 && number < count && number == floor(number);
    return is_number ? (int)number : find_word(words, text);
}

static bool parse_switch(const TpcSettingInfo *info, const char *text, double *value, TpcError *error) {
    const int word = find_word_or_number("off|on|false|true|no|yes", 2, text);
    *value = word % 2;
    return word >= 0 ||
           tpc_fail(error, TPC_BAD_INPUT, "setting %s takes 0 or 1 (also off/on, false/true, no/yes), not '%s'",
                    info->name, text);
}

/* A choice is given by its word or by its number. */
static bool parse_choice(const TpcSettingInfo *info, const char *text, double *value, TpcError *error) {
    int count = 0;
    for (size_t length; word_at(info->choices, count, &length);) count++;
    const int word = find_word_or_number(info->choices, count, text);
    *value = word;
    return word >= 0 ||
           tpc_fail(error, TPC_BAD_INPUT, "setting %s takes one of %s, not '%s'", info->name, info->choices, text);
}

static bool parse_integer(const TpcSettingInfo *info, const char *text, double *value, TpcError *error) {
    if (read_number(text, value) && *value == floor(*value) && *value >= info->min && *value <= info->max) return true;
    return tpc_fail(error, TPC_BAD_INPUT, "setting %s takes a whole number from %.0f to %.0f, not '%s'", info->name,
                    info->min, info->max, text);
}

static bool parse_real(const TpcSettingInfo *info, const char *text, double *value, TpcError *error) {
    if (read_number(text, value) && (float)*value >= (float)info->min && (float)*value <= (float)info->max) return true;
    return tpc_fail(error, TPC_BAD_INPUT, "setting %s takes a number from %g to %g, not '%s'", info->name, info->min,
                    info->max, text);
}

static bool parse(const TpcSettingInfo *info, const char *text, double *value, TpcError *error) {
    switch (info->type) {
    case TPC_SETTING_SWITCH: return parse_switch(info, text, value, error);
    case TPC_SETTING_CHOICE: return parse_choice(info, text, value, error);
    case TPC_SETTING_INTEGER: return parse_integer(info, text, value, error);
    default: return parse_real(info, text, value, error);
    }
}

bool tpc_settings_set(TpcSettings *settings, const char *name, const char *value, TpcError *error) {
    USE_DEFAULT_ENVIRONMENT;
    if (!settings || !name || !value)
        return tpc_fail(error, TPC_BAD_INPUT, "the settings, the name and the value must not be NULL");
    const int index = tpc_setting_find(name);
    if (index < 0)
        return tpc_fail(error, TPC_BAD_INPUT, "unknown setting '%.100s'; did you mean '%s'?", name, nearest_name(name));
    double number = 0;
    if (!parse(&INFO[index], value, &number, error)) return false;
    settings_store(settings, index, number);
    return true;
}

static void format_real(double value, char *text, size_t size) {
    char digits[32];
    /* From six digits on, so that 1000 is not written 1e+03; %g drops the zeros that are not needed. */
    for (int precision = 6; precision <= 9; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((float)strtod(digits, NULL) == (float)value) break;
    }
    snprintf(text, size, "%s", digits);
}

void tpc_settings_format(const TpcSettings *settings, int index, char *text, size_t size) {
    USE_DEFAULT_ENVIRONMENT;
    if (size) *text = '\0';
    if (!tpc_setting_info(index)) return;
    const double value = tpc_settings_get(settings, index);
    size_t length = 0;
    const char *word = INFO[index].choices ? word_at(INFO[index].choices, (int)value, &length) : NULL;
    if (word)
        snprintf(text, size, "%.*s", (int)length, word);
    else if (INFO[index].type == TPC_SETTING_REAL)
        format_real(value, text, size);
    else
        snprintf(text, size, "%d", (int)value);
}
