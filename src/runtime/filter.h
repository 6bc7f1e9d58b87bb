/* Sorts system calls into those that a snapshot can ignore and those that it must see. */
#ifndef MIRAGE_RUNTIME_FILTER_H
#define MIRAGE_RUNTIME_FILTER_H

#include "runtime/runtime.h"

/* From now on, a call that may leave a mark on the process raises SIGSYS in place of being made,
 * unless it comes from `mirage_syscall`. Descriptors from `first_free` on are a run's own. */
bool mirage_filter_install(int first_free);

#endif
