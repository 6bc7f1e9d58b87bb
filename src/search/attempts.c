#include "search/attempts.h"

#define MAX_KEYS (1U << 18)

void attempts_free(Attempts *attempts) {
    map_free(&attempts->counts);
}

uint32_t attempts_count(Attempts *attempts, uint64_t key) {
    if (attempts->counts.count >= MAX_KEYS)
        map_free(&attempts->counts);
    return (*map_at(&attempts->counts, key))++;
}

bool attempts_allow(Attempts *attempts, uint64_t key, uint32_t certain, Rng *rng) {
    return rng_below(rng, attempts_count(attempts, key) + 1) < certain;
}
