/* Calls a harness again and again in one process, and puts nothing back but its files. */
#ifndef MIRAGE_RUNTIME_MODES_IN_PROCESS_H
#define MIRAGE_RUNTIME_MODES_IN_PROCESS_H

#include "runtime/modes/harness_call.h"

_Noreturn void mirage_in_process_serve(MirageHarness *harness);

#endif
