/* Follows the mappings that a run makes, and removes those that it leaves. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_MAPPINGS_H
#define MIRAGE_RUNTIME_SNAPSHOT_MAPPINGS_H

#include "runtime/snapshot/system_call.h"

void mirage_mappings_start(void);

long mirage_on_mmap(SystemCall *call);
long mirage_on_munmap(SystemCall *call);
long mirage_on_mremap(SystemCall *call);
/* For calls that change a range, given by their first two arguments, where it is. */
long mirage_on_range_change(SystemCall *call);
long mirage_on_brk(SystemCall *call);

void mirage_mappings_restore(void);

#endif
