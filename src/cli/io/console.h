/* All that the commands print. Messages may quote a target or a file name, and stay text. */
#ifndef MIRAGE_CLI_IO_CONSOLE_H
#define MIRAGE_CLI_IO_CONSOLE_H

#include "base/buffer.h"

/* Writes `text` to standard output as it is, and empties it. */
void console_flush(Buffer *text);

typedef enum StreamState {
    STREAM_READY,
    STREAM_FULL,  /* a write would wait for the reader */
    STREAM_CLOSED /* the reader has gone */
} StreamState;

StreamState console_state(int descriptor);

/* Writes as much of `text` as needs no wait, and removes it. What cannot be written at all is
 * dropped. Returns whether `text` is empty. */
bool console_offer(int descriptor, Buffer *text);

/* Writes a message to standard error, after "mirage: ". */
void console_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
