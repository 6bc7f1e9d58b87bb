/* The outcomes that the phantom has taken, by `program_outcome_key`, and the file phantom.bin,
 * which holds the keys as little-endian words. Safe to use from many threads at once. */
#ifndef MIRAGE_STORE_PHANTOM_OUTCOMES_H
#define MIRAGE_STORE_PHANTOM_OUTCOMES_H

#include "store/store.h"

/* Past this, the older half is forgotten. */
#define PHANTOM_OUTCOMES_MAX_KEYS (1U << 18)

typedef struct PhantomOutcomes PhantomOutcomes;

/* Empty if the file is missing. */
PhantomOutcomes *phantom_outcomes_load(const Store *store);
void phantom_outcomes_free(PhantomOutcomes *outcomes);

/* The key 0 is ignored. */
void phantom_outcomes_add(PhantomOutcomes *outcomes, uint64_t key);
bool phantom_outcomes_has(PhantomOutcomes *outcomes, uint64_t key);

/* Writes the file if keys were added, and then only every few seconds unless it is the `last`
 * time. Costs nothing otherwise. */
bool phantom_outcomes_save(Store *store, PhantomOutcomes *outcomes, bool last, Error *error);

#endif
