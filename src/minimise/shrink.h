/* Proposes smaller and plainer forms of an input. Runs nothing: its caller says of each whether it
 * will do. The same answers to the same batches give the same proposals. */
#ifndef MIRAGE_MINIMISE_SHRINK_H
#define MIRAGE_MINIMISE_SHRINK_H

#include "base/buffer.h"

typedef struct Shrinker Shrinker;

#define SHRINK_MAX_OPEN 32U

/* Besides cutting out blocks and the phrases of a text, and blanking blocks, it tries long shots.
 * Each kind of those ends when its refusals in a row have cost `patience`. With no patience it only
 * cuts. */
Shrinker *shrink_new(Bytes input, uint64_t patience);
void shrink_free(Shrinker *shrinker);

/* Proposes up to `most` candidates, each as if those before it had been refused. Returns how many,
 * or 0 when it has no more. They are valid until the next call. None is answered twice. */
size_t shrink_next(Shrinker *shrinker, Bytes *candidates, size_t most);

/* Each answers the first candidate that is still open. Accepting withdraws the rest. */
void shrink_accept(Shrinker *shrinker);
void shrink_refuse(Shrinker *shrinker, uint64_t cost);

/* The last that was accepted. */
Bytes shrink_best(const Shrinker *shrinker);

#endif
