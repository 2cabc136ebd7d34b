/* A string as a value: it is returned, copied and kept in structs with nothing to free. */
#ifndef IO_STRING_VALUE_H
#define IO_STRING_VALUE_H

#include <limits.h>

/* Longer text is cut off. There is room for one byte more than the system allows in a file name, so a name that was
 * cut is refused, and never taken for a shorter, wrong one. */
typedef struct {
    char text[PATH_MAX + 1];
} String;

String string_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* As one word of a shell's command line, in quotes if it needs them. */
String string_for_shell(const char *word);

#endif
