/* Keeps the stored streams of an input whole in its mutants. A stage that changes a stored block's
 * bytes need then know nothing of the lengths and checksums around them. */
#ifndef MIRAGE_STREAMS_SEALER_H
#define MIRAGE_STREAMS_SEALER_H

#include "base/buffer.h"

typedef struct Sealer Sealer;

Sealer *sealer_new(void);
void sealer_free(Sealer *sealer);

/* Copies the input that later mutants are made from. Both functions ignore a sealer of NULL. */
void sealer_set_parent(Sealer *sealer, Bytes parent);

/* Mends the fields of each stored stream that the mutant has changed without moving it, and of one
 * that it has resized if it has changed nothing else. Any other damage stays, and so does a field
 * that was changed alone. */
void sealer_seal(Sealer *sealer, uint8_t *mutant, size_t size);

#endif
