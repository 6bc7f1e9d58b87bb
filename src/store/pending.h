/* The findings that wait to be confirmed. They outlast a campaign that ends, or is killed, first.
 */
#ifndef MIRAGE_STORE_PENDING_H
#define MIRAGE_STORE_PENDING_H

#include "base/file.h"
#include "store/store.h"

/* Returns the file's path, which the caller frees and may unlink; or NULL. */
char *pending_save(Store *store, bool is_timeout, Bytes input, Error *error);

/* Adds the paths of all. */
bool pending_list(const Store *store, PathList *paths, Error *error);

bool pending_is_timeout(const char *path);

#endif
