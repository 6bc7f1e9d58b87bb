/* Learns from trial runs what a contained target needs in order to behave as it does by hand. */
#ifndef MIRAGE_REPLAY_NEEDS_H
#define MIRAGE_REPLAY_NEEDS_H

#include "base/file.h"
#include "replay/early_failures.h"

/* At most this many of the inputs are run. */
#define NEEDS_MAX_INPUTS 8U

/* Starts as `{0}`. Every executor that is started with it grants these. */
typedef struct Needs {
    PathList copied; /* folders that get a private copy, besides those that always do */
    PathList linked; /* relative paths that lead to the user's folder, besides those in arguments */
    PathList hidden; /* real files that stand where the target wants to make its own */
    /* Without private copies: real temporary files for which targets must take turns, and those of
     * them that are removed between runs. */
    PathList fixed, leftovers;
} Needs;

/* Adds to `options->surroundings.needs`, which no executor may be using. Adds printable lines to
 * `warnings` for what is still denied, or cannot be denied. Fails only if the target cannot do
 * without something that is denied: its other troubles are for the next start to report. */
bool needs_learn(const ExecutorOptions *options, const Bytes *inputs, size_t count,
                 EarlyFailures *failures, PathList *warnings, Error *error);

typedef enum CrashCause {
    CRASH_BY_TARGET,
    CRASH_BY_CONTAINMENT, /* the crash goes when `needs_learn` has seen the input */
    CRASH_AFTER_DENIAL    /* that other inputs do not meet, and that only the user can lift */
} CrashCause;

/* Tells why an input crashes, by one fresh run, or a few if that is denied something. For the last
 * cause, `advice` names the denial and the flag that lifts it. Safe in any thread. */
CrashCause needs_explain_crash(const ExecutorOptions *options, Bytes input, Error *advice);

/* Adds those of `paths` that `list` lacks. */
void needs_copy_paths(PathList *list, const PathList *paths);

void needs_free(Needs *needs);

#endif
