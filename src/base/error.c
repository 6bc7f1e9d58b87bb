#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(Error *error, const char *format, ...) {
    /* Formatted apart, so that a caller may quote the message that it replaces. */
    Error formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
    return false;
}

bool error_system(Error *error, const char *format, ...) {
    char cause[128];
    const char *text = strerror_r(errno, cause, sizeof cause);
    char thing[sizeof error->message - sizeof cause];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(thing, sizeof thing, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", thing, text);
}
