/* Carries the text of a failure up to the command line, which alone prints it. */
#ifndef MIRAGE_BASE_ERROR_H
#define MIRAGE_BASE_ERROR_H

#include <stdbool.h>

/* Names the thing, the cause and the way out. Owned by the caller; starts as `{0}`. */
typedef struct Error {
    char message[1024];
} Error;

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Also appends a colon and the text of `errno`. */
bool error_system(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
