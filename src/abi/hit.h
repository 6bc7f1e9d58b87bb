/* A trace is a list of hits in rising order: each a counter's index and its value, never 0. */
#ifndef MIRAGE_ABI_HIT_H
#define MIRAGE_ABI_HIT_H

#include <stdint.h>

typedef uint32_t Hit;

static inline uint32_t hit_counter(Hit hit) {
    return hit >> 8;
}

static inline uint8_t hit_count(Hit hit) {
    return (uint8_t)hit;
}

#endif
