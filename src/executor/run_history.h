/* Remembers what a process that takes many inputs has run, since a failure may depend on that. It
 * keeps the latest inputs, and the first few megabytes of those that had new coverage. */
#ifndef MIRAGE_EXECUTOR_RUN_HISTORY_H
#define MIRAGE_EXECUTOR_RUN_HISTORY_H

#include "abi/channel.h"
#include "base/sequence.h"

typedef struct RunHistory RunHistory;

RunHistory *run_history_new(void);
void run_history_free(RunHistory *history);

/* From now on it keeps a hundred times more, which costs the processor's cache. */
void run_history_widen(RunHistory *history);

/* Adds a batch whose inputs lie in `bytes`. Returns the number of its first run, counted from 0. */
uint64_t run_history_add(RunHistory *history, const MirageInput *inputs, size_t count, Bytes bytes);

/* For runs of the last batch. No process outlives a failure, with the state that it had. */
void run_history_mark_failed(RunHistory *history, uint64_t run);
void run_history_mark_new(RunHistory *history, uint64_t run);

/* Of a run of the last batch, or of the one before. */
Bytes run_history_input(const RunHistory *history, uint64_t run);

/* Adds what came before `run` in its process, which had made `earlier_runs`. If not all of those
 * are remembered, the ones that had new coverage stand in for the rest. */
void run_history_recall(const RunHistory *history, uint64_t run, uint64_t earlier_runs,
                        Sequence *sequence);

#endif
