/* Reads memory that may not exist, for hoisted code, which runs where its guards did not hold. */
#ifndef MIRAGE_RUNTIME_PHANTOM_SAFE_READ_H
#define MIRAGE_RUNTIME_PHANTOM_SAFE_READ_H

#include "runtime/base/runtime.h"

/* Copies up to `size` bytes, and with `string` none past a NUL. Returns how many it copied, which
 * is fewer where memory ends. */
size_t mirage_peek(uint8_t *to, const void *from, size_t size, bool string);

/* To be asked first by a handler of SIGSEGV or SIGBUS, with its `ucontext_t`. If it returns true,
 * the fault was a peek's, and the handler must just return. */
bool mirage_peek_recover(void *context);

/* Every hook that ends a hoisted slice calls this first, and records nothing if it returns false:
 * one of the slice's loads has failed. Switches off a site whose slices keep raising signals. */
bool mirage_slice_survived(const MirageSite *site);

/* What hoisted slices call in place of a load of 1, 2, 4 or 8 bytes and of `strlen`. They yield 0
 * when they fail. */
MIRAGE_EXPORT uint64_t __mirage_peek_load(const void *address, uint32_t size);
MIRAGE_EXPORT uint64_t __mirage_peek_strlen(const char *string);

#endif
