/* The places whose memory errors are not to end a run. See `tolerated` in abi/failure.h. */
#ifndef MIRAGE_EXECUTOR_TOLERATED_H
#define MIRAGE_EXECUTOR_TOLERATED_H

#include "abi/failure.h"

#include <string.h>

/* Starts as `{0}`. */
typedef struct Tolerated {
    uint32_t count;
    uint64_t places[MIRAGE_MAX_TOLERATED];
} Tolerated;

/* Returns false if the place is there already, or there is no room. */
static inline bool tolerated_add(Tolerated *tolerated, uint64_t place) {
    for (uint32_t i = 0; i < tolerated->count; i++)
        if (tolerated->places[i] == place)
            return false;
    if (tolerated->count == MIRAGE_MAX_TOLERATED)
        return false;
    tolerated->places[tolerated->count++] = place;
    return true;
}

static inline void tolerated_publish(const Tolerated *tolerated, MirageFailure *failure) {
    memcpy(failure->tolerated, tolerated->places, tolerated->count * sizeof *tolerated->places);
    failure->tolerated_count = tolerated->count;
}

#endif
