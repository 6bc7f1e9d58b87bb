/* Chooses a worker's timeout. Slow inputs may reach new code, so they get as much time as the
 * campaign can spare. */
#ifndef MIRAGE_SCHEDULE_TIMEOUT_H
#define MIRAGE_SCHEDULE_TIMEOUT_H

#include <stdbool.h>
#include <stdint.h>

/* A worker's accounts since its start, in nanoseconds. */
typedef struct Spending {
    uint64_t now;
    uint64_t on_runs, on_timeouts; /* the latter is part of the former */
    uint64_t slowest;              /* of the runs that made entries */
    uint64_t timeouts;             /* how many runs timed out */
} Spending;

typedef struct Timeout {
    unsigned ms;
    /* Private. */
    unsigned least_ms, most_ms;
    bool repeatable, drowned;
    Spending period_start;
} Timeout;

/* For when the seeds have run, and took `mean` nanoseconds each. */
Timeout timeout_start(Spending spending, uint64_t mean, unsigned most_ms, bool repeatable);

void timeout_adapt(Timeout *timeout, Spending spending);

#endif
