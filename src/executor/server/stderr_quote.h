/* Quotes the standard error of a process in an error message. */
#ifndef MIRAGE_EXECUTOR_SERVER_STDERR_QUOTE_H
#define MIRAGE_EXECUTOR_SERVER_STDERR_QUOTE_H

#include "executor/server/process.h"

/* Sets the error to the program's name and what it did, followed by what it said, if there is a
 * process. Returns false. */
bool stderr_quote_error(const Process *process, const char *name, const char *what, Error *error);

#endif
