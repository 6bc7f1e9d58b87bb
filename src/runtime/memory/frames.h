/* Finds stack variables by the frames that checked functions lay out. */
#ifndef MIRAGE_RUNTIME_MEMORY_FRAMES_H
#define MIRAGE_RUNTIME_MEMORY_FRAMES_H

#include "runtime/base/runtime.h"
#include "runtime/memory/object.h"

void mirage_frames_start(const void *main_stack);

/* The variable that holds the address or whose red zone does, if its function has not been left. It
 * must be on this stack or on the main one. */
MemoryObject mirage_frames_find(uintptr_t address);

/* Checked code calls this for a variable of varying size, with the room that it has made. */
MIRAGE_EXPORT void __mirage_checked_alloca(MirageFrameHeader *header, size_t size);
/* And this when it gives such room back. */
MIRAGE_EXPORT void __mirage_checked_release(uintptr_t start, uintptr_t end);
/* And this with the result of `setjmp`, or with 1 where it catches an exception. */
MIRAGE_EXPORT void __mirage_checked_landed(int jumped);

#endif
