/* The part of a worker's time that some side task may take. */
#ifndef MIRAGE_CHECKER_TIME_SHARE_H
#define MIRAGE_CHECKER_TIME_SHARE_H

#include "base/clock.h"

#include <stdbool.h>

typedef struct TimeShare {
    uint64_t started, spent;
} TimeShare;

static inline TimeShare time_share_start(void) {
    return (TimeShare){.started = clock_nanos()};
}

/* Whether it has taken less than `start_ms` and so many thousandths of the time since its start. */
static inline bool time_share_allows(TimeShare share, unsigned start_ms, unsigned thousandths) {
    return share.spent <=
           start_ms * NANOS_PER_MILLI + (clock_nanos() - share.started) / 1000 * thousandths;
}

#endif
