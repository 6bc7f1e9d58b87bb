/* Holds the heap's small blocks, each in a *chunk* that starts with a red zone.
 *
 * Each size of chunk has a region to itself, gigabytes from the next. An index that is far off
 * therefore seldom lands in another block. The callers take turns. */
#ifndef MIRAGE_RUNTIME_MEMORY_ARENA_H
#define MIRAGE_RUNTIME_MEMORY_ARENA_H

#include "runtime/base/system.h"
#include "runtime/memory/object.h"

#define ARENA_MAX_BLOCK ((size_t)4 << 20)
#define ARENA_MAX_ALIGNMENT MIRAGE_PAGE

void mirage_arena_start(void);

bool mirage_arena_owns(uintptr_t address);

/* Returns 0 if there is no room. `is_zero` tells whether a block of over a page holds only zeros.
 */
uintptr_t mirage_arena_allocate(size_t size, size_t alignment, bool *is_zero);

/* Returns false unless this is the start of a block that is in use. The chunk is not used again
 * while the run goes on, unless that frees a great deal. */
bool mirage_arena_free(uintptr_t block);

/* Lets all but the last few chunks that were freed be used again. */
void mirage_arena_begin_run(void);

/* The block that is nearest to an address of the arena's, if its region has any. */
MemoryObject mirage_arena_find(uintptr_t address);

/* Whether the kernel could write to all of the range. */
bool mirage_arena_is_accessible(Range range);

/* For a snapshot. The arena takes back the chunks that runs make, and `follow` gets the memory of
 * the older ones, to be restored like any other. */
void mirage_arena_save(void (*follow)(Range range));
/* Before the runtime's globals are restored. */
void mirage_arena_restore(void);

#endif
