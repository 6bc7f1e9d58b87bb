/* Makes a page equal to its saved copy, with the widest vectors that the processor has. */
#ifndef MIRAGE_RUNTIME_X86_64_RESTORE_PAGE_H
#define MIRAGE_RUNTIME_X86_64_RESTORE_PAGE_H

#include "abi/module.h"

#include <stdbool.h>
#include <stddef.h>

typedef uint64_t CacheLine __attribute__((vector_size(64), may_alias));
#define LINES_PER_PAGE (MIRAGE_PAGE / sizeof(CacheLine))

typedef struct Page {
    CacheLine lines[LINES_PER_PAGE];
} Page;

static inline bool page_is_zero(const Page *page) {
    CacheLine any = {0};
    for (size_t i = 0; i < LINES_PER_PAGE; i++)
        any |= page->lines[i];
    return __builtin_reduce_or(any) == 0;
}

/* Returns whether the page had changed. */
typedef bool RestorePage(Page *page, const Page *copy);

/* Lists the versions that this processor can run, fastest first, and returns their number. */
#define RESTORE_PAGE_VERSIONS 3U
size_t mirage_restore_page_versions(RestorePage *versions[RESTORE_PAGE_VERSIONS]);

#endif
