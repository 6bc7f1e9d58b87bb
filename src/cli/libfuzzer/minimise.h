/* -minimize_crash=1, by way of `mirage tmin`. */
#ifndef MIRAGE_CLI_LIBFUZZER_MINIMISE_H
#define MIRAGE_CLI_LIBFUZZER_MINIMISE_H

#include "cli/libfuzzer/job.h"

/* Returns the exit status, and may set the error beside it. */
int minimise_as_libfuzzer(const LibFuzzerJob *job, Error *error);

#endif
