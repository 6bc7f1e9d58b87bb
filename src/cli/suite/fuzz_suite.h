/* `mirage fuzz DIR`: fuzzes every harness in a folder, and gives one status for all. */
#ifndef MIRAGE_CLI_SUITE_FUZZ_SUITE_H
#define MIRAGE_CLI_SUITE_FUZZ_SUITE_H

#include "cli/io/exit_status.h"
#include "cli/options/options.h"

/* Whether the target, or else the one that the output folder remembers, is a folder. */
bool fuzz_suite_is_meant(const Arguments *arguments);

ExitStatus fuzz_suite(Arguments *arguments, Error *error);

#endif
