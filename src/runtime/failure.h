/* Catches the signals that end a run: its own faults and the fuzzer's verdicts. */
#ifndef MIRAGE_RUNTIME_FAILURE_H
#define MIRAGE_RUNTIME_FAILURE_H

#include "abi/channel.h"
#include "runtime/runtime.h"
#include "runtime/system.h"

/* Before the target's constructors, whose own handlers thus take precedence. */
void mirage_failure_start(void);

/* Has a failing run call `escape`, which must not return, in place of ending the process. */
void mirage_failure_divert(void (*escape)(MirageStatus status, int signal));

/* Lets hoisted code survive its faults, ahead of whichever handlers there are by now. */
void mirage_failure_guard_peeks(void);

/* The phantom and taint variants call these around whatever may displace or block the guard. */
MIRAGE_EXPORT void __mirage_before_signal_call(void);
MIRAGE_EXPORT void __mirage_after_signal_call(void);

/* The action that the guard passes `signal` on to, or NULL if it does not guard that signal. */
SignalAction *mirage_failure_behind_guard(long signal);

#endif
