/* -merge=1: adds to the first folder the smallest inputs of the others that have new features. */
#ifndef MIRAGE_CLI_LIBFUZZER_MERGE_H
#define MIRAGE_CLI_LIBFUZZER_MERGE_H

#include "cli/libfuzzer/job.h"

/* Returns the exit status, and may set the error beside it. */
int merge_as_libfuzzer(const LibFuzzerJob *job, Error *error);

#endif
