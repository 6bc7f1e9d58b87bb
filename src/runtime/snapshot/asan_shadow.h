/* Puts back AddressSanitizer's shadow memory, which is terabytes large and almost all untouched.
 *
 * The shadow is kept read-only, and a page is opened and saved when a write to it faults. The
 * kernel never writes there, so no write is missed. In other builds these functions do nothing. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_ASAN_SHADOW_H
#define MIRAGE_RUNTIME_SNAPSHOT_ASAN_SHADOW_H

#include "runtime/base/system.h"

void mirage_asan_shadow_start(void);

/* Takes the snapshot. It must precede that of the other pages, which leaves read-only ones out. */
bool mirage_asan_shadow_save(void);

bool mirage_asan_shadow_holds(Range range);

/* With signals blocked. Returns whether the fault was a write to the shadow, which can go on. */
bool mirage_asan_shadow_on_fault(uintptr_t address);

/* Fills whole pages of the shadow with zeros, for which ASan would map them anew. */
void mirage_asan_shadow_clear(Range range);

/* Spares the shadow of a large new mapping a fault for each page. */
void mirage_asan_shadow_expect(Range mapping);

/* Returns false if a new process is needed. */
bool mirage_asan_shadow_restore(void);

#endif
