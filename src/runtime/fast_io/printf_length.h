/* Works out how much `printf` would write, without writing it. */
#ifndef MIRAGE_RUNTIME_FAST_IO_PRINTF_LENGTH_H
#define MIRAGE_RUNTIME_FAST_IO_PRINTF_LENGTH_H

#include <stdarg.h>

/* Reads of each string what `printf` reads, and so crashes where that does. Returns -1 for what it
 * leaves to libc: all that is rare, can fail, or does more than print. */
int mirage_printf_length(const char *format, va_list arguments);

#endif
