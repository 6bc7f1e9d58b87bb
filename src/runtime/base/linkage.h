/* Redirects the calls that loaded images make through their linkage tables. */
#ifndef MIRAGE_RUNTIME_BASE_LINKAGE_H
#define MIRAGE_RUNTIME_BASE_LINKAGE_H

#include "runtime/base/runtime.h"

/* Returns whether any table is bound to `function`. With NULL for a replacement it only looks. */
bool mirage_linkage_redirect(const void *function, void *replacement);

#endif
