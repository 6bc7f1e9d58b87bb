/* Follows a process that keeps its state from run to run: records what it has run, and finds the
 * run after which it outgrew the memory limit. */
#ifndef MIRAGE_EXECUTOR_PERSISTENT_H
#define MIRAGE_EXECUTOR_PERSISTENT_H

#include "executor/run_history.h"
#include "executor/run_queue.h"

/* Its owner makes and frees the history, and zeroes `outgrown` before each batch. */
typedef struct Persistent {
    RunHistory *history;
    Run last_passed;
    Run outgrown; /* has a history if the last batch met such a process */
} Persistent;

/* Adds a batch of the source variant, which is not empty, and links its runs to the history.
 * `outgrew` says that a process was replaced for its size meanwhile. */
void persistent_record(Persistent *persistent, RunQueue *queue, unsigned reports, bool outgrew);

#endif
