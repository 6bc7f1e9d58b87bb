/* Output folders in the user's cache, each a copy of a campaign that is kept elsewhere. */
#ifndef MIRAGE_STORE_CLUSTER_CACHE_H
#define MIRAGE_STORE_CLUSTER_CACHE_H

#include "store/store.h"

/* Waits until nobody else uses the folder for `source`, and removes its bugs, and its corpus too if
 * `with_corpus`. Returns its absolute path or NULL. The caller frees that, and closes `lock`.
 *
 * The cache is $XDG_CACHE_HOME/mirage or ~/.cache/mirage, or else a new temporary folder. */
char *cache_enter(const char *source, bool with_corpus, int *lock, Error *error);

/* As `entries_save`, without its care for a loss of power. */
bool cache_save_entry(Store *store, Bytes input, Error *error);

#endif
