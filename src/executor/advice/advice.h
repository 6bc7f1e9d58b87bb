/* Says what a file is that cannot be fuzzed as it stands, and what to do with it. */
#ifndef MIRAGE_EXECUTOR_ADVICE_ADVICE_H
#define MIRAGE_EXECUTOR_ADVICE_ADVICE_H

#include "base/error.h"

/* For a target that has been refused. Replaces the error if the file has more to tell. The file is
 * untrusted, and all of its symbols may be read. */
void advice_explain(const char *path, Error *error);

#endif
