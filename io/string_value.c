#include "io/string_value.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

String string_format(const char *format, ...) {
    String string;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(string.text, sizeof string.text, format, arguments);
    va_end(arguments);
    return string;
}

String string_for_shell(const char *word) {
    static const char PLAIN[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-=:,./";
    if (*word && !word[strspn(word, PLAIN)]) return string_format("%s", word);
    String inside = {""};
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
        inside = string_format("%s%.*s'\\''", inside.text, (int)(quote - word), word);
    return string_format("'%s%s'", inside.text, word);
}
