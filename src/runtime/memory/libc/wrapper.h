/* What the wrappers of abi/checked_calls.h are written with.
 *
 * A wrapper checks the bytes that its function must touch by the standard, and none that libc only
 * reads for speed. It checks before the call, so that no damage hides the place of the error. */
#ifndef MIRAGE_RUNTIME_MEMORY_LIBC_WRAPPER_H
#define MIRAGE_RUNTIME_MEMORY_LIBC_WRAPPER_H

#include "runtime/memory/checks.h"

#include <string.h>

#define WRAPPER(type, name, ...) type mirage_wrapper_##name(__VA_ARGS__)
/* For a function that does what `other` does. */
#define SAME_WRAPPER(name, other)                                                                  \
    extern __typeof__(mirage_wrapper_##other) mirage_wrapper_##name                                \
        __attribute__((alias("mirage_wrapper_" #other)))

/* The current wrapper's caller, using the function of this name. */
#define CALL_OF(name) ((Culprit){#name, (uintptr_t)__builtin_return_address(0)})

static inline void check_read(const void *start, size_t size, Culprit culprit) {
    mirage_checks_range(start, size, false, culprit);
}

static inline void check_write(const void *start, size_t size, Culprit culprit) {
    mirage_checks_range(start, size, true, culprit);
}

/* These return the string's length. */
static inline size_t check_string(const char *text, Culprit culprit) {
    size_t length = strlen(text);
    check_read(text, length + 1, culprit);
    return length;
}

static inline size_t check_string_within(const char *text, size_t limit, Culprit culprit) {
    size_t length = strnlen(text, limit);
    check_read(text, length + (length < limit), culprit);
    return length;
}

/* Compilers copy a structure onto itself. A size of gigabytes is an error of another kind. */
static inline void check_apart(const void *to, const void *from, size_t size, Culprit culprit) {
    uintptr_t distance =
        to < from ? (uintptr_t)from - (uintptr_t)to : (uintptr_t)to - (uintptr_t)from;
    if (distance && distance < size && size <= INT32_MAX)
        mirage_errors_report_overlap((BadAccess){(uintptr_t)to, size, true}, (uintptr_t)from,
                                     culprit);
}

/* A fortified call also knows a size, which may be that of a member inside its object. */
_Noreturn void __chk_fail(void); /* NOLINT(bugprone-reserved-identifier): glibc's name */

static inline void check_fortified(size_t size, size_t known) {
    if (size > known)
        __chk_fail();
}

#endif
