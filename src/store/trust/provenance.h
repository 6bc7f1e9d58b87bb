/* Tells whether this user made an output folder's target.json, on this machine and in that folder.
 * For the files of store/ alone. */
#ifndef MIRAGE_STORE_TRUST_PROVENANCE_H
#define MIRAGE_STORE_TRUST_PROVENANCE_H

#include "store/store.h"

#include <jansson.h>

/* Adds a seal to what is about to become the claimed folder's target.json, if there can be one. */
void provenance_seal(const Store *store, json_t *target);

/* `target` is what was read from target.json. */
bool provenance_is_own(const Store *store, const json_t *target);

#endif
