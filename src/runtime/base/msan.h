/* Keeps MemorySanitizer from blaming the target for what the runtime does. */
#ifndef MIRAGE_RUNTIME_BASE_MSAN_H
#define MIRAGE_RUNTIME_BASE_MSAN_H

#include <stdbool.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): MemorySanitizer's names */
void __msan_unpoison(const volatile void *address, size_t size) __attribute__((weak));
void __msan_unpoison_param(size_t count) __attribute__((weak));
void __msan_scoped_disable_interceptor_checks(void) __attribute__((weak));
void __msan_scoped_enable_interceptor_checks(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

/* MemorySanitizer does not see the runtime's own stores. */
static inline void mirage_msan_unpoison(const void *address, size_t size) {
    if (__msan_unpoison)
        __msan_unpoison(address, size);
}

/* Whether it leaves this thread's calls of libc unchecked. The two nest. */
static inline void mirage_msan_skip_checks(bool skip) {
    if (skip && __msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    if (!skip && __msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
}

static inline void mirage_msan_unpoison_arguments(size_t count) {
    if (__msan_unpoison_param)
        __msan_unpoison_param(count);
}

#endif
