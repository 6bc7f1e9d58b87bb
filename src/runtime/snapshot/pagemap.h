/* Asks the kernel which pages of this process hold memory that no file backs. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_PAGEMAP_H
#define MIRAGE_RUNTIME_SNAPSHOT_PAGEMAP_H

#include "runtime/base/system.h"

/* `owned` is false for a page that is surely still shared with the parent, or is the zero page. */
typedef void PageVisitor(uintptr_t page, bool owned, const void *context);

/* Once in each process that asks. */
bool mirage_pagemap_open(void);

bool mirage_pagemap_survey(Range range, PageVisitor *visit, const void *context);

#endif
