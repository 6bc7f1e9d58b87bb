/* All that the commands print. Messages may quote a target or a file name, and stay text. */
#ifndef MIRAGE_CLI_CONSOLE_H
#define MIRAGE_CLI_CONSOLE_H

#include "base/buffer.h"

/* Writes `text` to standard output as it is, and empties it. */
void console_flush(Buffer *text);

/* Writes a message to standard error, after "mirage: ". */
void console_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
