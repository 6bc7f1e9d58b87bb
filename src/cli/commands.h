/* The commands, one in each file. */
#ifndef MIRAGE_CLI_COMMANDS_H
#define MIRAGE_CLI_COMMANDS_H

#include "cli/options.h"

typedef enum ExitStatus {
    EXIT_NO_BUG,
    EXIT_BUGS,
    EXIT_TROUBLE /* wrong usage or set-up; the command has set the error */
} ExitStatus;

ExitStatus command_fuzz(Arguments *arguments, Error *error);
ExitStatus command_audit(Arguments *arguments, Error *error);
ExitStatus command_repair(Arguments *arguments, Error *error);

#endif
