/* Declares functions of glibc's interface that its headers leave out. */
#ifndef MIRAGE_RUNTIME_LIBC_RESERVED_H
#define MIRAGE_RUNTIME_LIBC_RESERVED_H

#include <stdarg.h>
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names */
/* With 0 for `groups`, these are the functions without the suffix. */
double __strtod_internal(const char *text, char **end, int groups);
long long __strtoll_internal(const char *text, char **end, int base, int groups);
unsigned long long __strtoull_internal(const char *text, char **end, int base, int groups);

/* A flag of 0 fortifies nothing. */
int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments);

int __cxa_atexit(void (*handler)(void), void *argument, void *image);
int __cxa_at_quick_exit(void (*handler)(void), void *image);
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *image);
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
