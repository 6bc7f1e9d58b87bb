/* Records where a run failed, from inside a signal's handler. It never uses the target's heap. */
#ifndef MIRAGE_RUNTIME_FAILURE_STACK_H
#define MIRAGE_RUNTIME_FAILURE_STACK_H

#include "abi/channel.h"

#include <signal.h>

/* The arguments of a handler that is running in this thread, here or further down its stack. */
typedef struct Interruption {
    siginfo_t *info;
    ucontext_t *context;
} Interruption;

/* Both fill in the channel's failure. `facts` are those that the caller alone knows. */
void mirage_stack_record_crash(Interruption crash, uint32_t facts);
void mirage_stack_record_stop(Interruption stop);

/* For a hang that was recorded and has run on since: keeps the calls that it has not left, and so
 * ends at the function that holds its loop. */
void mirage_stack_narrow(Interruption stop);

bool mirage_stack_has_overflowed(Interruption crash);

/* Whether a call on this thread's stack will return to `address`. */
bool mirage_stack_returns_to(const void *address);

/* For a fault: if this thread is unwinding a broken stack, makes that end with the frames that it
 * has. Otherwise returns. */
void mirage_stack_recover(void);

#endif
