/* Learns from trial runs what a contained target needs in order to behave as it does by hand. */
#ifndef MIRAGE_REPLAY_CONTAINMENT_CHECK_H
#define MIRAGE_REPLAY_CONTAINMENT_CHECK_H

#include "base/file.h"
#include "replay/early_failures.h"

/* At most this many of the inputs are run. */
#define CONTAINMENT_CHECK_MAX_INPUTS 8U

/* Adds to `options->surroundings.path_rules`, which no executor may be using. Adds printable lines
 * to `warnings` for what is still denied, or cannot be denied. Fails only if the target cannot do
 * without something that is denied: its other troubles are for the next start to report. */
bool containment_check_run(const ExecutorOptions *options, const Bytes *inputs, size_t count,
                           EarlyFailures *failures, PathList *warnings, Error *error);

typedef enum CrashCause {
    CRASH_BY_TARGET,
    CRASH_BY_CONTAINMENT, /* the crash goes when `containment_check_run` has seen the input */
    CRASH_AFTER_DENIAL    /* that other inputs do not meet, and that only the user can lift */
} CrashCause;

/* Tells why an input crashes, by one fresh run, or a few if that is denied something. For the last
 * cause, `advice` names the denial and the flag that lifts it. Safe in any thread. */
CrashCause containment_check_explain_crash(const ExecutorOptions *options, Bytes input,
                                           Error *advice);

#endif
