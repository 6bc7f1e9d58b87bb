/* Changes at offsets that the caller has chosen. */
#ifndef MIRAGE_MUTATE_AIMED_H
#define MIRAGE_MUTATE_AIMED_H

#include "mutate/mutant.h"

/* Gives one to a few of the bytes at `offsets` new values. */
void aimed_change_bytes(Mutant *mutant, const uint32_t *offsets, size_t count, Rng *rng);

/* Adds copies of a chunk behind it. Returns false if it has no such chunk, or no room. */
bool aimed_repeat(Mutant *mutant, size_t offset, size_t size, Rng *rng);

#endif
