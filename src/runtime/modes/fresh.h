/* Makes runs as the target would by itself: its process exits after the last that is asked for. */
#ifndef MIRAGE_RUNTIME_MODES_FRESH_H
#define MIRAGE_RUNTIME_MODES_FRESH_H

#include "runtime/modes/harness_call.h"

/* Whether the fuzzer has more inputs for this process. */
bool mirage_fresh_goes_on(void);

_Noreturn void mirage_fresh_serve(MirageHarness *harness);

#endif
