/* The runs that fail while a target is being tried, before its campaign starts. Each may be the
 * only one to show its bug. */
#ifndef MIRAGE_REPLAY_EARLY_FAILURES_H
#define MIRAGE_REPLAY_EARLY_FAILURES_H

#include "replay/fresh.h"

typedef struct EarlyFailure {
    Buffer input;
    FreshRun run;
} EarlyFailure;

/* Starts as `{0}`. */
typedef LIST(EarlyFailure) EarlyFailures;

/* Adds a copy, unless it has that input. `failures` may be NULL. */
void early_failures_add(EarlyFailures *failures, Bytes input, const FreshRun *run);
void early_failures_free(EarlyFailures *failures);

#endif
