/* Reads memory that may not exist, for hoisted code, which runs where its guards did not hold. */
#ifndef MIRAGE_RUNTIME_VARIANTS_SAFE_READ_H
#define MIRAGE_RUNTIME_VARIANTS_SAFE_READ_H

#include "runtime/base/runtime.h"

/* Copies up to `size` bytes, and with `string` none past a NUL. Returns how many it copied, which
 * is fewer where memory ends. */
size_t mirage_safe_read(uint8_t *to, const void *from, size_t size, bool string);

/* To be asked first by a handler of SIGSEGV or SIGBUS, with its `ucontext_t`. If it returns true,
 * the fault was in one of these reads, and the handler must just return. */
bool mirage_safe_read_recover(void *context);

/* How a load has failed. */
enum {
    SAFE_READ_REFUSED = 1,
    SAFE_READ_SIGNALLED = 2 /* which is slow, so a slice that keeps doing it is switched off */
};

/* Every hook that ends a hoisted slice calls this first. It returns how the slice's loads have
 * failed, and the hook records nothing unless that is 0. */
unsigned mirage_safe_read_end_slice(void);

/* What hoisted slices call in place of a load of 1, 2, 4 or 8 bytes and of `strlen`. They yield 0
 * when they fail. */
MIRAGE_EXPORT uint64_t __mirage_peek_load(const void *address, uint32_t size);
MIRAGE_EXPORT uint64_t __mirage_peek_strlen(const char *string);

#endif
