/* Config files: a line `name = value` for each setting, or the run.json of an earlier run. */
#ifndef IO_TEXT_CONFIG_H
#define IO_TEXT_CONFIG_H

#include <stdio.h>

#include "io/string_value.h"
#include "tpctrack.h"

/* `note` gets a sentence if lines were taken for a title, or there are none. */
bool config_read(const char *path, TpcSettings *settings, String *note, TpcError *error);
/* One NAME=VALUE from the command line, where a comma would look like a list and is refused. */
bool config_assign(const char *assignment, TpcSettings *settings, TpcError *error);
/* Every setting with its help, in the form that config_read reads. Those at their defaults are comments, so that the
 * file follows the defaults of later versions. */
void config_print(FILE *file, const TpcSettings *settings);
/* Only those that differ from their defaults. */
void config_print_changed(FILE *file, const TpcSettings *settings);
/* Those as " --set NAME=VALUE", for a command line. */
void config_print_as_options(FILE *file, const TpcSettings *settings);
/* After the lines of a config file, adds a setting whose value was chosen and must hold though it is the default. */
void config_pin(FILE *file, const TpcSettings *settings, int index);
/* The values that a setting takes: "0|1", "3 to 152". */
void config_range(const TpcSettingInfo *info, char *text, size_t size);

#endif
