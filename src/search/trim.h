/* Removes the bytes that an entry does not need, so that mutations meet the ones that it does. */
#ifndef MIRAGE_SEARCH_TRIM_H
#define MIRAGE_SEARCH_TRIM_H

#include "runner/runner.h"
#include "search/custom_mutators.h"

/* Returns a smaller entry that has all the features for which `entry` was favoured, or else
 * `entry`. A custom mutator that can trim chooses the cuts. */
Entry *trim_entry(Runner *runner, CustomMutators *custom, Entry *entry);

#endif
