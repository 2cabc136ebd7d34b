#include "io/string_value.h"

#include <stdarg.h>
#include <stdio.h>

String string_format(const char *format, ...) {
    String string;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(string.text, sizeof string.text, format, arguments);
    va_end(arguments);
    return string;
}
