/* Checks accesses to memory, for checked code and for the wrappers of libc's functions. */
#ifndef MIRAGE_RUNTIME_MEMORY_CHECKS_H
#define MIRAGE_RUNTIME_MEMORY_CHECKS_H

#include "runtime/memory/errors.h"
#include "runtime/memory/poison.h"

/* The two handlers of x86_64/check_entry.h. */
void mirage_checks_on_poisoned(uintptr_t address, int64_t offset, uint64_t access, uintptr_t place);
void mirage_checks_on_outside(uintptr_t variable, int64_t offset, uint64_t access, uintptr_t place);

/* How many of these bytes may be used before the first that may not. */
size_t mirage_checks_room(const void *start, size_t size);

/* Ends the run unless all may be used. */
void mirage_checks_whole(const void *start, size_t size, bool writes, Culprit culprit);

/* The same, and quick for the usual range. */
static inline void mirage_checks_range(const void *start, size_t size, bool writes,
                                       Culprit culprit) {
    if (size - 1 >= POISON_FEW_BYTES || (uintptr_t)start >> CPU_ADDRESS_BITS ||
        !mirage_poison_is_clear((uintptr_t)start, size))
        mirage_checks_whole(start, size, writes, culprit);
}

/* For an access that is too large for a check's own test. */
MIRAGE_EXPORT void __mirage_checked_range(const void *start, size_t size, int writes);

#endif
