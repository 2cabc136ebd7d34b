/* File names. */
#ifndef IO_PATH_H
#define IO_PATH_H

#include <stdbool.h>

#include "io/string_value.h"

String path_join(const char *folder, const char *name);
String path_parent(const char *path);
/* For messages: a long name loses its middle, so that there is room for the cause after it. */
String path_brief(const char *path);
const char *path_name(const char *path); /* the part after the last slash */
/* The N of a file named <stem>.N or <stem>.N.anything, where a NULL stem is any without a dot; otherwise -1. */
int path_number(const char *path, const char *stem);
bool path_exists(const char *path);
bool path_is_folder(const char *path);
bool path_is_same(const char *first, const char *second);   /* both exist, and lead to one file or folder */
bool path_has_suffix(const char *path, const char *suffix); /* in any letter case */

#endif
