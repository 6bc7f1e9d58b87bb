/* The table of commands, from which --help, the man pages and the shells' completion follow. */
#ifndef MIRAGE_CLI_COMMANDS_COMMANDS_H
#define MIRAGE_CLI_COMMANDS_COMMANDS_H

#include "cli/commands/command.h"

/* Ends with NULL. */
extern const Command *const commands[];

/* NULL if there is none of this name. */
const Command *commands_find(const char *name);

#endif
