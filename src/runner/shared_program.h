/* One program for all workers whose targets start with the same modules. Safe to use from many
 * threads at once. */
#ifndef MIRAGE_RUNNER_SHARED_PROGRAM_H
#define MIRAGE_RUNNER_SHARED_PROGRAM_H

#include "coverage/program.h"
#include "executor/executor.h"
#include "sharing/byte_pool.h"

typedef struct SharedProgram SharedProgram;

/* The pool is that of the executors, and must outlive the result. */
SharedProgram *shared_program_new(BytePool *pool);
void shared_program_free(SharedProgram *shared);

/* Makes an empty `program` borrow the shared one, if that has just the executor's modules. The
 * first caller decides which those are. Returns how many modules `program` then has. */
size_t shared_program_lend(SharedProgram *shared, const Executor *executor, Program *program);

#endif
