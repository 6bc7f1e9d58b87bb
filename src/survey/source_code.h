/* Finds and reads the source files that a target's debug information names. */
#ifndef MIRAGE_SURVEY_SOURCE_CODE_H
#define MIRAGE_SURVEY_SOURCE_CODE_H

#include "base/buffer.h"

#define SOURCE_CODE_MAX_BYTES (8U << 20)

/* One spelling for each file, without ".", ".." and links, as far as the file is still there to
 * tell. A relative path stays so. The caller frees it. */
char *source_code_resolve_path(const char *path);

/* Whether it is a regular file with content, which may be read. */
bool source_code_is_readable(const char *path);

/* False for what is not readable, or larger than SOURCE_CODE_MAX_BYTES. Whatever ends a line for
 * the compiler becomes a newline, and a form feed a space. */
bool source_code_read(const char *path, Buffer *text);

/* The line of that number, without the blanks around it. Empty if there is none. */
Bytes source_code_line(Bytes text, uint32_t number);

#endif
