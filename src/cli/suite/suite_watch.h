/* Watches a suite: shows its progress, keeps its records, and ends it on request. */
#ifndef MIRAGE_CLI_SUITE_SUITE_WATCH_H
#define MIRAGE_CLI_SUITE_SUITE_WATCH_H

#include "cli/io/exit_status.h"
#include "cli/options/options.h"
#include "store/suite.h"

/* `store` has been claimed, and `folder` is absolute. Returns when the suite has ended. A bug comes
 * before a harness that could not be fuzzed, but both are told. */
ExitStatus suite_watch(Suite *suite, Store *store, Arguments *arguments, const char *folder,
                       unsigned cores, Error *error);

#endif
