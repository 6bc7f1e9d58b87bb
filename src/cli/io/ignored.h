/* Applies --ignore-bug to bugs that were loaded, and tells the user of one that has no effect. */
#ifndef MIRAGE_CLI_IO_IGNORED_H
#define MIRAGE_CLI_IO_IGNORED_H

#include "store/suite.h"

void ignored_mark(const PathList *names, BugList *bugs);

void ignored_complain_of_unused(const PathList *names, const BugList *bugs);
void ignored_complain_of_unused_in_suite(const PathList *names, const Suite *suite);

#endif
