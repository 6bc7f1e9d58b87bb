/* Where a runner sends what concerns more than its own worker. */
#ifndef MIRAGE_RUNNER_RUN_SINK_H
#define MIRAGE_RUNNER_RUN_SINK_H

#include "executor/executor.h"

typedef struct RunSink {
    void *context;
    /* Sees every batch of the source variant. */
    void (*ran)(void *context, const Run *runs, size_t count);
    /* Takes a new entry, and points `input` to a copy that outlives the runner. */
    void (*found)(void *context, Bytes *input, Error *error);
    /* Takes a failing run of the source variant. `novelty` is not 0 if it reached new code. */
    void (*failed)(void *context, const Run *run, uint64_t novelty, Error *error);
    /* Takes an input that may have failed in the phantom, and for which no run is left. */
    void (*unconfirmed)(void *context, Bytes input);
    /* The phantom has taken the outcome of this `program_outcome_key`. */
    void (*passed)(void *context, uint64_t key);
    /* Takes the new donor of a counter. May be NULL. */
    void (*donated)(void *context, uint32_t counter, Bytes input);
} RunSink;

#endif
