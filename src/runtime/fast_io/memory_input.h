/* Answers a run's system calls about its input from memory, so that the file need not be written.
 *
 * It sees every call that takes a path or a descriptor. Ahead of the first that might tell it from
 * the file, it *steps back*: writes the file, and opens for real all that the run holds open. */
#ifndef MIRAGE_RUNTIME_FAST_IO_MEMORY_INPUT_H
#define MIRAGE_RUNTIME_FAST_IO_MEMORY_INPUT_H

#include "runtime/server/batch.h"
#include "runtime/snapshot/system_call.h"

void mirage_memory_input_start(void);

/* Takes the place of `mirage_input_write` for one run. */
const struct stat *mirage_memory_input_begin(Input input);

/* Returns false if the caller is to make the call itself. */
bool mirage_memory_input_serve(const SystemCall *call, long *result);

/* Does nothing if it already has, or never began. */
void mirage_memory_input_step_back(void);

/* Whether the run surely left no real descriptor open. */
bool mirage_memory_input_was_alone(void);

#endif
