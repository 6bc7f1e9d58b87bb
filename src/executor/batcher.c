#include "executor/batcher.h"

#include <string.h>

static bool enqueue(Executor *executor, Bytes input) {
    uint8_t *room = executor_reserve(executor, input.size);
    if (!room)
        return false;
    if (input.size)
        memcpy(room, input.data, input.size);
    executor_commit(executor, input.size);
    return true;
}

static bool refuse(Bytes input, Error *error) {
    return error_set(error, "an input of %zu bytes does not fit a batch", input.size);
}

bool batcher_add(Batcher *batcher, Bytes input, size_t tag, Error *error) {
    size_t most = batcher->most ? MIN(batcher->most, EXECUTOR_MAX_BATCH) : EXECUTOR_MAX_BATCH;
    if (batcher->waiting == most || !enqueue(batcher->executor, input)) {
        if (!batcher_flush(batcher, error))
            return false;
        if (!enqueue(batcher->executor, input))
            return refuse(input, error);
    }
    batcher->tags[batcher->waiting++] = tag;
    return true;
}

bool batcher_flush(Batcher *batcher, Error *error) {
    if (!batcher->waiting)
        return true;
    batcher->waiting = 0;
    const Run *runs = NULL;
    size_t count = 0;
    return executor_run(batcher->executor, batcher->variant, batcher->reports, &runs, &count,
                        error) &&
           batcher->handle(batcher->context, runs, batcher->tags, count, error);
}

const Run *batcher_run_once(Executor *executor, MirageVariant variant, unsigned reports,
                            const Bytes *inputs, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!enqueue(executor, inputs[i])) {
            refuse(inputs[i], error);
            return NULL;
        }
    }
    const Run *runs = NULL;
    return executor_run(executor, variant, reports, &runs, &count, error) ? runs : NULL;
}
