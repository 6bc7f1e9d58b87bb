/* Records where a run failed, from inside a signal's handler. It never uses the target's heap. */
#ifndef MIRAGE_RUNTIME_FAILURE_STACK_H
#define MIRAGE_RUNTIME_FAILURE_STACK_H

#include "abi/channel.h"
#include "runtime/failure/finding.h"

/* These fill in the channel's failure. `facts` are those that the caller alone knows. */
void mirage_stack_record_crash(Interruption crash, uint32_t facts);
void mirage_stack_record_finding(Interruption at, const MemoryFinding *finding, uint32_t facts);
void mirage_stack_record_exit(Interruption at);
void mirage_stack_record_stop(Interruption stop);

/* For a hang that was recorded and has run on since: keeps the calls that it has not left, and so
 * ends at the function that holds its loop. */
void mirage_stack_narrow(Interruption stop);

bool mirage_stack_has_overflowed(Interruption crash);

#endif
