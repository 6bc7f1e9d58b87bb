/* Makes a page equal to its saved copy, with the widest vectors that the processor has. */
#ifndef MIRAGE_RUNTIME_X86_64_RESTORE_PAGE_H
#define MIRAGE_RUNTIME_X86_64_RESTORE_PAGE_H

#include "abi/module.h"
#include "runtime/base/runtime.h"

typedef uint64_t Line __attribute__((vector_size(64), may_alias));
#define LINES_PER_PAGE (MIRAGE_PAGE / sizeof(Line))

typedef struct Page {
    Line lines[LINES_PER_PAGE];
} Page;

/* Returns whether the page had changed. */
typedef bool Revert(Page *page, const Page *copy);

/* Lists the versions that this processor can run, fastest first, and returns their number. */
#define MAX_REVERTS 3U
size_t mirage_reverts(Revert *versions[MAX_REVERTS]);

#endif
