/* The outcomes that the phantom has taken, by `program_outcome_key`, and the file phantom.bin,
 * which holds the keys as little-endian words. Safe to use from many threads at once. */
#ifndef MIRAGE_STORE_PASSED_H
#define MIRAGE_STORE_PASSED_H

#include "store/store.h"

/* Past this, the older half is forgotten. */
#define PASSED_MAX_KEYS (1U << 18)

typedef struct Passed Passed;

/* Empty if the file is missing. */
Passed *passed_load(const Store *store);
void passed_free(Passed *passed);

/* The key 0 is ignored. */
void passed_add(Passed *passed, uint64_t key);
bool passed_has(Passed *passed, uint64_t key);

/* Writes the file if keys were added, and then only every few seconds unless it is the `last`
 * time. Costs nothing otherwise. */
bool passed_save(Store *store, Passed *passed, bool last, Error *error);

#endif
