/* What each file of this folder defines: one `Command`, named NAME_command. */
#ifndef MIRAGE_CLI_COMMANDS_COMMAND_H
#define MIRAGE_CLI_COMMANDS_COMMAND_H

#include "cli/io/exit_status.h"
#include "cli/options/options.h"

typedef struct Command {
    const char *name, *summary, *usage;
    const char *details; /* lines of prose; one that starts with a space keeps its layout */
    Syntax syntax;
    ExitStatus (*run)(Arguments *arguments, Error *error);
} Command;

#endif
