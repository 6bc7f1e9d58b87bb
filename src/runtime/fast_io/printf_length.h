/* Works out how much `printf` would write, without writing it. */
#ifndef MIRAGE_RUNTIME_FAST_IO_PRINTF_LENGTH_H
#define MIRAGE_RUNTIME_FAST_IO_PRINTF_LENGTH_H

#include <stdarg.h>
#include <stddef.h>

/* What strings are read with. A sanitizer's versions would check more than its `printf` does. */
typedef struct StringReaders {
    size_t (*strlen)(const char *text);
    size_t (*strnlen)(const char *text, size_t most);
    char *(*strchrnul)(const char *text, int letter);
} StringReaders;

extern __attribute__((visibility("hidden"))) StringReaders mirage_printf_readers;

/* Reads of each string what `printf` reads, and so crashes where that does. Returns -1 for what it
 * leaves to libc: all that is rare, can fail, or does more than print. */
int mirage_printf_length(const char *format, va_list arguments);

#endif
