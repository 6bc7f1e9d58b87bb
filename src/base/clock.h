/* Time that never runs backwards. */
#ifndef MIRAGE_BASE_CLOCK_H
#define MIRAGE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NANOS_PER_MILLI UINT64_C(1000000)
#define NANOS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* For the waits that take a time of CLOCK_MONOTONIC. */
static inline struct timespec clock_timespec(uint64_t nanos) {
    return (struct timespec){(time_t)(nanos / NANOS_PER_SECOND), (long)(nanos % NANOS_PER_SECOND)};
}

#endif
