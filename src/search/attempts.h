/* Counts how often things have been tried, each by a hash that names it. The counts are forgotten
 * when there are too many, which only repeats some work. */
#ifndef MIRAGE_SEARCH_ATTEMPTS_H
#define MIRAGE_SEARCH_ATTEMPTS_H

#include "base/map.h"
#include "base/rng.h"

/* Starts as `{0}`. */
typedef struct Attempts {
    Map counts;
} Attempts;

void attempts_free(Attempts *attempts);

/* Counts an attempt, and returns how many there were before it. */
uint32_t attempts_count(Attempts *attempts, uint64_t key);

/* Counts an attempt, and says whether to make it: always the first `certain` times, and then ever
 * more rarely. */
bool attempts_allow(Attempts *attempts, uint64_t key, uint32_t certain, Rng *rng);

/* Names a part of what `key` names. */
static inline uint64_t attempts_key(uint64_t key, uint64_t part) {
    return rng_mix(key + 1) ^ part;
}

#endif
