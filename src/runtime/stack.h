/* Records where a run failed, from inside a signal's handler. */
#ifndef MIRAGE_RUNTIME_STACK_H
#define MIRAGE_RUNTIME_STACK_H

#include "abi/channel.h"

#include <signal.h>

/* Loads the unwinder, which a handler could not safely do. */
void mirage_stack_start(void);

/* Fills in the channel's failure, from the arguments of a handler. */
void mirage_stack_record(MirageStatus status, const siginfo_t *info, ucontext_t *context);

/* For a hang that was recorded and has run on since: keeps the calls that it has not left, and so
 * ends at the function that holds its loop. */
void mirage_stack_narrow(const siginfo_t *info, ucontext_t *context);

/* For a fault in the thread that is recording: if it is unwinding a broken stack, makes
 * `mirage_stack_record` go on with the frames that it has. Otherwise returns. */
void mirage_stack_recover(void);

#endif
