/* Keeps a bug that is hit constantly from taking a worker's time. Runs nothing.
 *
 * A crash of a harness costs a fork and a hang a whole timeout: thousands of ordinary runs. Once
 * failures take a third of the time, the filter learns which bytes foretell them, and lets such
 * inputs through only as far as a seventh of the time pays for. Until then it refuses nothing. */
#ifndef MIRAGE_RUNNER_FAILURE_FILTER_H
#define MIRAGE_RUNNER_FAILURE_FILTER_H

#include "executor/executor.h"

typedef struct FailureFilter FailureFilter;

FailureFilter *failure_filter_new(void);
void failure_filter_free(FailureFilter *filter);

/* Whether to run a mutant. One that is admitted is expected in the next batch. */
bool failure_filter_admits(FailureFilter *filter, Bytes input);

/* The same for an input that was made for a purpose. It is refused only on good evidence. */
bool failure_filter_admits_aimed(FailureFilter *filter, Bytes input);

/* Takes in a batch, of which the failing runs cost `failed_nanos` and all `nanos`. */
void failure_filter_learn(FailureFilter *filter, const Run *runs, size_t count, uint64_t nanos,
                          uint64_t failed_nanos);

#endif
