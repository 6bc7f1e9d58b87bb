/* Writes the texts of --help. */
#ifndef MIRAGE_CLI_HELP_H
#define MIRAGE_CLI_HELP_H

#include "cli/commands/commands.h"

void help_add_overview(Buffer *text);
void help_add_command(const Command *command, Buffer *text);

#endif
