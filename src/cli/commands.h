/* The commands, one in each file. */
#ifndef MIRAGE_CLI_COMMANDS_H
#define MIRAGE_CLI_COMMANDS_H

#include "cli/options/options.h"

typedef enum ExitStatus {
    EXIT_NO_BUG,
    EXIT_BUGS,
    EXIT_TROUBLE /* wrong usage or set-up; the command has set the error */
} ExitStatus;

typedef struct Command {
    const char *name;
    CommandSet bit;
    ExitStatus (*run)(Arguments *arguments, Error *error);
    const char *summary, *usage;
    const char *details; /* lines of prose; one that starts with a space keeps its layout */
} Command;

extern const Command command_table[];
extern const size_t command_count;

ExitStatus command_fuzz(Arguments *arguments, Error *error);
ExitStatus command_status(Arguments *arguments, Error *error);
ExitStatus command_bugs(Arguments *arguments, Error *error);
ExitStatus command_stuck(Arguments *arguments, Error *error);
ExitStatus command_cov(Arguments *arguments, Error *error);
ExitStatus command_report(Arguments *arguments, Error *error);
ExitStatus command_repro(Arguments *arguments, Error *error);
ExitStatus command_tmin(Arguments *arguments, Error *error);
ExitStatus command_cmin(Arguments *arguments, Error *error);
ExitStatus command_audit(Arguments *arguments, Error *error);
ExitStatus command_repair(Arguments *arguments, Error *error);

/* What --help and the manual say about a command. */
extern const char status_details[], bugs_details[], stuck_details[], cov_details[],
    report_details[], repro_details[], tmin_details[], cmin_details[];

#endif
