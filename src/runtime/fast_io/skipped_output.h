/* Spares a snapshot's runs the formatting of output that is thrown away. `printf` and its like
 * still return what they would, and still crash on a bad string. */
#ifndef MIRAGE_RUNTIME_FAST_IO_SKIPPED_OUTPUT_H
#define MIRAGE_RUNTIME_FAST_IO_SKIPPED_OUTPUT_H

#include <stdarg.h>
#include <stdio.h>

/* In the server. */
void mirage_skipped_output_start(void);

/* In a run process, before the snapshot: redirects the calls that go to libc through linkage
 * tables. */
void mirage_skipped_output_apply(void);

/* For the runtime's calls in the target's place, which use no table. It is like `__vfprintf_chk`.
 */
int mirage_skipped_output_print(FILE *stream, int flag, const char *format, va_list arguments);

#endif
