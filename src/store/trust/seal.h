/* Tells what this user wrote on this machine from what anybody else wrote, by a keyed hash. The key
 * comes from a secret outside every output folder: docs/output.md says where. Safe to use from many
 * threads and processes at once. Each call reads the secret anew. */
#ifndef MIRAGE_STORE_TRUST_SEAL_H
#define MIRAGE_STORE_TRUST_SEAL_H

#include "base/buffer.h"

/* The seal of `content`, as hex, which the caller frees. Makes the secret if there is none. NULL if
 * there is no place to keep one. */
char *seal_make(Bytes content);

/* Whether `seal_make` gave `seal`, which may be NULL, for `content`. Writes nothing. */
bool seal_matches(Bytes content, const char *seal);

#endif
