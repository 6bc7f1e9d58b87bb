/* Shrinks an input of any form: removes whole parts, and has minimise/shrink.h shrink each that is
 * left. No candidate damages a separator. The functions work as their namesakes there do. */
#ifndef MIRAGE_MINIMISE_PART_SHRINK_H
#define MIRAGE_MINIMISE_PART_SHRINK_H

#include "base/parts.h"
#include "minimise/shrink.h"

typedef struct PartShrinker PartShrinker;

PartShrinker *part_shrink_new(Bytes input, InputForm form, uint64_t patience);
void part_shrink_free(PartShrinker *shrinker);

size_t part_shrink_next(PartShrinker *shrinker, Bytes *candidates, size_t most);
void part_shrink_accept(PartShrinker *shrinker);
void part_shrink_refuse(PartShrinker *shrinker, uint64_t cost);

/* Whether it is past its first work, which is to remove whole parts. */
bool part_shrink_has_removed(const PartShrinker *shrinker);

Bytes part_shrink_best(const PartShrinker *shrinker);

#endif
