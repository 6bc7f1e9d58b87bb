/* Settles which target a command is about, and how it is run. */
#ifndef MIRAGE_CLI_TARGET_CHOSEN_TARGET_H
#define MIRAGE_CLI_TARGET_CHOSEN_TARGET_H

#include "cli/harness/companions.h"
#include "cli/options/options.h"
#include "replay/containment_check.h"

#define DEFAULT_OUTPUT "mirage-out"
#define DEFAULT_MAX_LEN (1U << 20)

/* Starts as `{0}`. */
typedef struct ChosenTarget {
    ExecutorOptions executor; /* `max_input` is the --max-len, or else the most for any input */
    Companions companions;
    PathRules path_rules;
    PathList strings; /* private */
} ChosenTarget;

/* Completes `arguments->target`. If that has no command, it and all settings that were left out
 * come from the output folder `output`, which may be NULL, and must be this user's own.
 *
 * A remembered command means what it meant in its own folder, so this may change the working
 * folder. The paths in `arguments` are then made absolute; any other must be so already, as a
 * Store's is. The caller frees `chosen` either way, after the last use of `arguments`' paths. */
bool chosen_target_settle(ChosenTarget *chosen, Arguments *arguments, const char *output,
                          Error *error);

/* The first part of that, which does not look at the program. The whole may follow it. */
bool chosen_target_recall(ChosenTarget *chosen, Arguments *arguments, const char *output,
                          Error *error);

/* Tries the target on a few inputs, gives it what it needs to run as it does by hand, and prints
 * the warnings. Before the first use of `executor`. */
bool chosen_target_try(const ExecutorOptions *executor, const Bytes *inputs, size_t count,
                       EarlyFailures *failures, Error *error);
bool chosen_target_try_files(ChosenTarget *chosen, const PathList *files, Error *error);

void chosen_target_free(ChosenTarget *chosen);

#endif
