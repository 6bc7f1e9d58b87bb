/* Answers a run's system calls about its input from memory, so that the file need not be written.
 *
 * It sees every call that takes a path or a descriptor. Ahead of the first that might tell it from
 * the file, it writes the file, and opens for real all that the run holds open. */
#ifndef MIRAGE_RUNTIME_FAST_IO_MEMORY_INPUT_H
#define MIRAGE_RUNTIME_FAST_IO_MEMORY_INPUT_H

#include "runtime/base/runtime.h"
#include "runtime/x86_64/syscall.h"

#include <sys/stat.h>

void mirage_memory_input_start(void);

/* Takes the place of `mirage_input_file_write` for one run. */
const struct stat *mirage_memory_input_begin(Input input);

/* Returns false if the caller is to make the call itself. */
bool mirage_memory_input_serve(const SystemCall *call, long *result);

/* Does nothing if it already has, or never began. */
void mirage_memory_input_use_file(void);

/* Whether the run surely left no real descriptor open. */
bool mirage_memory_input_was_alone(void);

#endif
