/* Writers of the man pages and of the shells' completion, from the tables in cli/. */
#ifndef MIRAGE_TOOLS_MANUAL_WRITERS_H
#define MIRAGE_TOOLS_MANUAL_WRITERS_H

#include "cli/commands/commands.h"

/* mirage(1) and mirage-COMMAND(1). `date` is YYYY-MM-DD. */
void roff_add_overview(const char *date, Buffer *text);
void roff_add_command(const Command *command, const char *date, Buffer *text);

void shells_add_bash(Buffer *text);
void shells_add_zsh(Buffer *text);
void shells_add_fish(Buffer *text);

#endif
