/* Prints without a stream, and without allocating. */
#ifndef MIRAGE_RUNTIME_BASE_PRINT_H
#define MIRAGE_RUNTIME_BASE_PRINT_H

#include <stdarg.h>

/* The text is cut after the length of two paths. */
void mirage_print(int descriptor, const char *format, ...) __attribute__((format(printf, 2, 3)));
void mirage_print_list(int descriptor, const char *format, va_list arguments);

#endif
