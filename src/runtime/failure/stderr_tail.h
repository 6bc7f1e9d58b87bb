/* Makes output cheap while fuzzing, and keeps the end of standard error for a run that crashes. */
#ifndef MIRAGE_RUNTIME_FAILURE_STDERR_TAIL_H
#define MIRAGE_RUNTIME_FAILURE_STDERR_TAIL_H

#include "abi/failure.h"
#include "runtime/base/runtime.h"

/* Up to here standard error was kept whole, to explain a target that does not start. */
void mirage_stderr_tail_silence(void);

/* For a write to standard error that a snapshot does not pass on to the kernel. */
void mirage_stderr_tail_note(const void *data, size_t size);

/* Copies the end of what has been written since the last call, and returns its size. */
size_t mirage_stderr_tail_take(char to[MIRAGE_MAX_ERRORS]);

#endif
