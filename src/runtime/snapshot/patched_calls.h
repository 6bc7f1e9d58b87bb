/* Leads a trapped system call to the runtime without a signal from its second time on, by patching
 * the code that makes it. Code that is not patched keeps trapping, so no call is missed. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_PATCHED_CALLS_H
#define MIRAGE_RUNTIME_SNAPSHOT_PATCHED_CALLS_H

#include "runtime/x86_64/syscall.h"

/* `handler` is as for `mirage_trampoline_start`. */
void mirage_patched_calls_start(long (*handler)(SystemCall *call));

/* In a trap's handler: has the call made again, through `handler`, when that returns. Returns false
 * if its code could not be patched and will trap the next time too. */
bool mirage_patched_calls_take(const SystemCall *call);

#endif
