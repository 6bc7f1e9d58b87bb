/* Sends any number of inputs through an executor, in batches, and hands back their results. It uses
 * only `executor_reserve`, `executor_commit` and `executor_run`. */
#ifndef MIRAGE_EXECUTOR_BATCHER_H
#define MIRAGE_EXECUTOR_BATCHER_H

#include "executor/executor.h"

/* Gets the results of one batch, in order, and the tag that each input was added with. */
typedef bool BatchHandler(void *context, const Run *runs, const size_t *tags, size_t count,
                          Error *error);

/* The caller sets the first group, and zeroes the rest. Nothing else may use the executor while
 * inputs are waiting. */
typedef struct Batcher {
    Executor *executor;
    MirageVariant variant;
    unsigned reports;
    size_t most; /* inputs in one batch, or 0 for as many as fit */
    BatchHandler *handle;
    void *context;

    size_t waiting;
    size_t tags[EXECUTOR_MAX_BATCH];
} Batcher;

/* Copies the input, after running the batch if that is full. These two fail if the executor or the
 * handler does. */
bool batcher_add(Batcher *batcher, Bytes input, size_t tag, Error *error);
/* Runs the inputs that are waiting, if there are any. */
bool batcher_flush(Batcher *batcher, Error *error);

/* Runs a few inputs as one batch, into which they must fit. Returns their results, or NULL. */
const Run *batcher_run_once(Executor *executor, MirageVariant variant, unsigned reports,
                            const Bytes *inputs, size_t count, Error *error);

#endif
