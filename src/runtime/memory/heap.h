/* Takes the place of libc's allocator.
 *
 * Libc's own functions are made to jump here, so no symbol changes. A program that is run without
 * checks keeps libc's heap, and one with an allocator of its own keeps that. */
#ifndef MIRAGE_RUNTIME_MEMORY_HEAP_H
#define MIRAGE_RUNTIME_MEMORY_HEAP_H

/* Before any constructor, so that nothing but libc itself has allocated yet. */
void mirage_heap_start(void);

#endif
