/* Proposes smaller and plainer forms of an input, one at a time. Runs nothing: its caller says of
 * each whether it will do. The same answers give the same proposals. */
#ifndef MIRAGE_TRIAGE_SHRINK_H
#define MIRAGE_TRIAGE_SHRINK_H

#include "base/buffer.h"

typedef struct Shrinker Shrinker;

/* Besides cutting blocks out and blanking them, it tries long shots. Each kind of those ends when
 * its refusals in a row have cost `patience`. With no patience it only cuts. */
Shrinker *shrink_new(Bytes input, uint64_t patience);
void shrink_free(Shrinker *shrinker);

/* Returns false when it has no more. `candidate` is valid until the answer. None comes twice. */
bool shrink_next(Shrinker *shrinker, Bytes *candidate);
void shrink_accept(Shrinker *shrinker);
void shrink_refuse(Shrinker *shrinker, uint64_t cost);

/* The last that was accepted. */
Bytes shrink_best(const Shrinker *shrinker);

#endif
