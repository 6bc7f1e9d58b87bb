/* The runtime's own memory, which is private to a variant's processes and no snapshot restores. */
#ifndef MIRAGE_RUNTIME_BASE_RESERVE_H
#define MIRAGE_RUNTIME_BASE_RESERVE_H

#include "runtime/base/system.h"

/* Zeroed pages, which cost nothing until they are touched. Only while the variant starts. */
void *mirage_reserve(size_t size);

/* The same for terabytes, at `place` if that is free. They are left out of core dumps. */
void *mirage_reserve_at(uintptr_t place, size_t size, bool accessible);

/* All that has been reserved. */
const Range *mirage_reserve_ranges(size_t *count);

#endif
