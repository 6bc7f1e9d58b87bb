#include "cli/commands/commands.h"

#include <string.h>

/* In the order of --help. */
#define COMMANDS(ROW)                                                                              \
    ROW(fuzz)                                                                                      \
    ROW(status)                                                                                    \
    ROW(bugs)                                                                                      \
    ROW(stuck)                                                                                     \
    ROW(cov)                                                                                       \
    ROW(report)                                                                                    \
    ROW(repro)                                                                                     \
    ROW(tmin)                                                                                      \
    ROW(cmin)                                                                                      \
    ROW(audit)                                                                                     \
    ROW(repair)

#define DECLARE(name) extern const Command name##_command;
COMMANDS(DECLARE)

#define POINT_TO(name) &name##_command,
const Command *const commands[] = {COMMANDS(POINT_TO) NULL};

const Command *commands_find(const char *name) {
    const Command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}
