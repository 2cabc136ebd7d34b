/* An error is a status and a sentence. */
#include "tpctrack.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool tpc_fail(TpcError *error, TpcStatus status, const char *format, ...) {
    if (!error) return false;
    /* Formatted aside, so that a caller may quote the error's present message in the new one. */
    char message[sizeof error->message] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    memcpy(error->message, message, sizeof message);
    error->status = status;
    return false;
}
