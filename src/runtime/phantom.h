/* Scores the hoisted conditions of the phantom variant. */
#ifndef MIRAGE_RUNTIME_PHANTOM_H
#define MIRAGE_RUNTIME_PHANTOM_H

#include "abi/phantom.h"

/* Once, before any code of the variant runs. */
void mirage_phantom_start(MiragePhantomArea *area);

/* Before each run, in the process that makes it. `run` is its place in the batch. */
void mirage_phantom_begin(unsigned run);

#endif
