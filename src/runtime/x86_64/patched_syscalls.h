/* Leads a trapped system call to the runtime without a signal from its second time on, by
 * rewriting the code that makes it. Code that is not rewritten keeps trapping, so none is missed.
 */
#ifndef MIRAGE_RUNTIME_X86_64_PATCHED_SYSCALLS_H
#define MIRAGE_RUNTIME_X86_64_PATCHED_SYSCALLS_H

#include "runtime/snapshot/system_call.h"

/* `handler` runs on the target's stack, with its signal mask. Only the low halves of the vector
 * registers are saved for it, so it must call nothing in libc if it is to return. */
void mirage_patched_syscall_start(long (*handler)(SystemCall *call));

/* In a trap's handler: has the call made again, through the shortcut, when the handler returns.
 * Returns false if its code could not be rewritten and will trap the next time too. */
bool mirage_patched_syscall_take(const SystemCall *call);

/* Makes a call that came through a shortcut as its code would have: subject to the filter. */
long mirage_patched_syscall_decline(const SystemCall *call);

#endif
