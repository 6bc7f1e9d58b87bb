/* A small, fast and seedable source of random numbers. Not for secrets. */
#ifndef MIRAGE_BASE_RNG_H
#define MIRAGE_BASE_RNG_H

#include <stdbool.h>
#include <stdint.h>

/* Any state is a good seed. */
typedef struct Rng {
    uint64_t state;
} Rng;

/* SplitMix64's mixing function: a bijection in which every bit affects every other. */
static inline uint64_t rng_mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

static inline uint64_t rng_next(Rng *rng) {
    return rng_mix(rng->state += 0x9e3779b97f4a7c15U);
}

/* Uniform in [0, limit), and 0 if `limit` is 0. */
static inline uint64_t rng_below(Rng *rng, uint64_t limit) {
    return (uint64_t)(((__uint128_t)rng_next(rng) * limit) >> 64);
}

static inline bool rng_one_in(Rng *rng, uint64_t odds) {
    return rng_below(rng, odds) == 0;
}

/* Uniform in [0, 1). */
static inline double rng_fraction(Rng *rng) {
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

#endif
