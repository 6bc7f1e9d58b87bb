/* Follows the mappings that a run makes, and removes those that it leaves. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_MAPPINGS_H
#define MIRAGE_RUNTIME_SNAPSHOT_MAPPINGS_H

#include "runtime/snapshot/system_call.h"

void mirage_mappings_start(void);

long mirage_on_mmap(Call *call);
long mirage_on_munmap(Call *call);
long mirage_on_mremap(Call *call);
/* For calls that change a range, given by their first two arguments, where it is. */
long mirage_on_range_change(Call *call);
long mirage_on_brk(Call *call);

void mirage_mappings_restore(void);

#endif
