/* Builds text in a buffer, and keeps what came from a target or a file name from being more than
 * text. */
#ifndef MIRAGE_BASE_TEXT_H
#define MIRAGE_BASE_TEXT_H

#include "base/buffer.h"

/* The bytes of a string, without its NUL. */
Bytes text_bytes(const char *string);

void text_add(Buffer *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds valid UTF-8 with no control characters but newline and tab, which is safe for a terminal and
 * for JSON. Every other byte becomes `\xNN`. */
void text_add_printable(Buffer *text, Bytes bytes);

/* Adds one word of a shell command, quoted if need be, and printable. */
void text_add_shell_word(Buffer *text, const char *word);

/* Returns the text as a string, which the caller frees, and leaves the buffer empty. */
char *text_take(Buffer *text);

/* A printable copy on one line, which the caller frees. */
char *text_printable_line(Bytes bytes);

/* The same in an array of `size` bytes, cut between two characters if it does not fit. */
void text_copy_line(char *line, size_t size, const char *string);

#endif
