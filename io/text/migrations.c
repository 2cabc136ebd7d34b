#include "io/text/migrations.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    int last_format; /* that had the old value */
    const char *name, *old_value, *new_value;
} Migration;

/* By format: a value goes through all that apply. A choice may also be stored as its number. */
static const Migration MIGRATIONS[] = {
    {1, "follow_loopers", "fit", "pass"},
    {1, "follow_loopers", "2", "pass"},
    {1, "cluster_rules", "2", "later"},
};

/* 2.0 is 2. */
static bool same_value(const char *a, const char *b) {
    char *end_of_a, *end_of_b;
    const bool same_number = strtod(a, &end_of_a) == strtod(b, &end_of_b);
    return strcasecmp(a, b) == 0 || (same_number && *a && !*end_of_a && !*end_of_b);
}

const char *migrate_value(int format, const char *name, const char *value) {
    for (const Migration *step = MIGRATIONS; step < MIGRATIONS + sizeof MIGRATIONS / sizeof *MIGRATIONS; step++)
        if (format <= step->last_format && strcasecmp(name, step->name) == 0 && same_value(value, step->old_value))
            value = step->new_value;
    return value;
}

bool migrate_json(json_t *root, json_t *settings) {
    const json_t *named = json_object_get(root, SETTINGS_FORMAT_KEY);
    if (json_number_value(named) >= SETTINGS_FORMAT) return true;
    const int format =
        json_number_value(named) > FIRST_SETTINGS_FORMAT ? (int)json_number_value(named) : FIRST_SETTINGS_FORMAT;
    const char *name;
    json_t *value;
    json_object_foreach (settings, name, value) {
        char number[32] = "";
        json_dumpb(value, number, sizeof number - 1, JSON_ENCODE_ANY);
        const char *stored = json_is_string(value) ? json_string_value(value) : number;
        const char *today = migrate_value(format, name, stored);
        if (today != stored && json_object_set_new(settings, name, json_string(today)) != 0) return false;
    }
    return root == settings || json_object_set_new(root, SETTINGS_FORMAT_KEY, json_integer(SETTINGS_FORMAT)) == 0;
}
