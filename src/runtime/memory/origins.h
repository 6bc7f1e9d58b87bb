/* Remembers where heap blocks were allocated and freed. That is slow, and so it is only for runs
 * whose report a person will read. */
#ifndef MIRAGE_RUNTIME_MEMORY_ORIGINS_H
#define MIRAGE_RUNTIME_MEMORY_ORIGINS_H

#include "runtime/failure/finding.h"

extern bool mirage_origins_are_noted __attribute__((visibility("hidden")));

void mirage_origins_start(void);

/* `event` is MIRAGE_ALLOCATED or MIRAGE_FREED, by the call that returns to `caller`. */
void mirage_origins_note(uintptr_t block, unsigned event, uintptr_t caller);

/* It has no addresses if it is not known. */
Origin mirage_origins_find(uintptr_t block, unsigned event);

#endif
