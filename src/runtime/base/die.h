/* Ends the process when the runtime cannot go on. */
#ifndef MIRAGE_RUNTIME_BASE_DIE_H
#define MIRAGE_RUNTIME_BASE_DIE_H

#include "abi/channel.h"

/* From now on the fuzzer finds the message in this lane too. */
void mirage_die_tell(MirageLane *lane);

/* Writes the message to standard error and exits. */
_Noreturn void mirage_die(const char *message);

/* Ends the process as the signal does when it has no handler. */
_Noreturn void mirage_die_by(int signal);

#endif
