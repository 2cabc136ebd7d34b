/* Brings settings that an earlier release stored, in a config file or a run record, up to date. */
#ifndef IO_TEXT_MIGRATIONS_H
#define IO_TEXT_MIGRATIONS_H

#include <jansson.h>
#include <stdbool.h>

/* It rises when a stored value would come to mean something else, or nothing. Files that name none have the first. */
enum { FIRST_SETTINGS_FORMAT = 1, SETTINGS_FORMAT = 2 };
/* The member of a record that names it. */
#define SETTINGS_FORMAT_KEY "settings_format"

/* Today's text for the value of a setting in a file of that format: `value` itself, or a constant. */
const char *migrate_value(int format, const char *name, const char *value);
/* The same for every member of `settings`, which is `root` or its part. False if memory is short. */
bool migrate_json(json_t *root, json_t *settings);

#endif
