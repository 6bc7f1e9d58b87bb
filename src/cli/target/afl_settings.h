/* Turns AFL++'s variables into a command's settings, by the table of afl/variables.h. A flag wins
 * over a variable, and a variable over what an output folder remembers. All of these change the
 * environment or read it, and so come before any thread. */
#ifndef MIRAGE_CLI_TARGET_AFL_SETTINGS_H
#define MIRAGE_CLI_TARGET_AFL_SETTINGS_H

#include "cli/options/options.h"

/* For any command that runs a target, before it looks at an output folder. */
bool afl_settings_for_command(Arguments *arguments, Error *error);

/* For `mirage fuzz`, in addition. Warns of variables that AFL++ does not have either. */
bool afl_settings_for_campaign(Arguments *arguments, Error *error);

/* Overrides `variables` with those that are set. Paths count from the working folder. */
bool afl_settings_override(TargetVariables *variables, Error *error);

/* Once they are final: refuses libraries that `program` would run without, and lets the rest of
 * Mirage see the sanitizers' options among them. Those that an earlier call has `adopted` (or NULL)
 * stay as they are, with what NAME.options has added since. */
bool afl_settings_adopt(const TargetVariables *variables, const TargetVariables *adopted,
                        const char *program, Error *error);

#endif
