/* The files of an output folder's corpus. Safe to use from many threads at once. */
#ifndef MIRAGE_STORE_ENTRIES_H
#define MIRAGE_STORE_ENTRIES_H

#include "base/file.h"

typedef struct Store Store;

/* It is absolute, and the caller frees it. */
char *entries_folder(const Store *store);

/* Adds the paths of the corpus's files. */
bool entries_find(const Store *store, PathList *paths, Error *error);

/* Does not wait for the disk. The entry appears in the corpus at the next `entries_flush`, or, if
 * the process dies before that, at the next `store_claim`. */
bool entries_save(Store *store, Bytes input, Error *error);

/* Waits until the entries saved so far would survive a loss of power. For one thread at a time. */
bool entries_flush(Store *store, Error *error);

/* Moves the whole entries that a killed campaign had written into the corpus. */
bool entries_recover(Store *store, Error *error);

#endif
