/* Scores the hoisted conditions of the phantom variant. */
#ifndef MIRAGE_RUNTIME_PHANTOM_PHANTOM_H
#define MIRAGE_RUNTIME_PHANTOM_PHANTOM_H

#include "abi/phantom.h"
#include "runtime/base/runtime.h"

/* Once, before any code of the variant runs. The controls are those of all sites, or NULL. */
void mirage_phantom_start(MiragePhantomArea *shared, uint8_t *shared_controls);

/* Before each run, in the process that makes it. `run` is its place in the batch. */
void mirage_phantom_begin(unsigned run);
/* After one that ended well, maybe in another process, and before its counters are cleared. */
void mirage_phantom_end(unsigned run);

/* Counts a signal that the site's slice raised, and switches off a slice that keeps raising them.
 */
void mirage_phantom_fault(const MirageSite *site);

/* What the variant calls for a watched site, with the operands that runtime/phantom/outcome.h
 * takes. */
MIRAGE_EXPORT void __mirage_phantom_value(const MirageSite *site, uint64_t left, uint64_t right);
MIRAGE_EXPORT void __mirage_phantom_memory(const MirageSite *site, const void *left,
                                           size_t left_limit, const void *right,
                                           size_t right_limit);

#endif
