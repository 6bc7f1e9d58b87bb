/* Owns every path and format of the output folder, which docs/output.md describes. Every file
 * appears whole or not at all, and none is ever deleted. Safe to use from many threads at once. */
#ifndef MIRAGE_STORE_STORE_H
#define MIRAGE_STORE_STORE_H

#include "base/file.h"

/* Raised by every change that an older Mirage would misread. New files and keys are not such. */
#define STORE_FORMAT 1

typedef struct Store Store;

/* Touches nothing yet. `path` keeps its meaning if the working folder changes later. */
Store *store_new(const char *path);
void store_free(Store *store);

/* Fails if the folder belongs to something else or has a newer format. It need not exist. */
bool store_inspect(const Store *store, Error *error);

/* Inspects the folder, makes it if need be, and locks it until `store_free`. Precedes all saving.
 */
bool store_claim(Store *store, Error *error);

/* Adds the paths of the corpus's files. */
bool store_find_entries(const Store *store, PathList *paths, Error *error);
bool store_save_entry(Store *store, Bytes input, Error *error);

#endif
