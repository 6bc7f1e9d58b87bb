/* Runs clang as a child, and hands it files that exist only in memory. */
#ifndef MIRAGE_CC_PROCESS_H
#define MIRAGE_CC_PROCESS_H

#include "base/buffer.h"

/* Commands end with NULL, and are looked up in PATH. */

/* Runs it on this process's streams, and returns its exit status: 127 if it could not start. A
 * signal that ends either process ends the other. */
int process_run(char *const *command);

/* Runs it without input, and keeps in `output`, as a string, what it wrote to either stream.
 * Returns whether it succeeded. */
bool process_ask(const char *const *command, Buffer *output);

/* The path of a file that lasts as long as this process and its children, so that nobody has to
 * stay and remove it. The caller frees the path, which is NULL after a failure. */
char *process_memory_file(Bytes content);

#endif
