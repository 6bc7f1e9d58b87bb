/* A system call that the snapshot's filter trapped, and that its handler makes for the target. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_SYSTEM_CALL_H
#define MIRAGE_RUNTIME_SNAPSHOT_SYSTEM_CALL_H

#include "runtime/base/system.h"

#include <signal.h>

typedef struct SystemCall {
    long number, arguments[6];
    ucontext_t *context; /* NULL if it came through a shortcut */
    /* Set by a handler that cannot undo it: the process is then replaced after the run. */
    bool lasting;
} SystemCall;

/* Makes the call as the target asked for it. */
static inline long call_forward(const SystemCall *call) {
    const long *a = call->arguments;
    return mirage_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static inline void *call_pointer(const SystemCall *call, size_t index) {
    return address_pointer((uintptr_t)call->arguments[index]);
}

#endif
