/* Tells the user of an --ignore-bug that has no effect. */
#ifndef MIRAGE_CLI_IO_IGNORED_H
#define MIRAGE_CLI_IO_IGNORED_H

#include "store/bugs/bug.h"

void ignored_complain_of_unused(const PathList *names, const BugList *bugs);

#endif
