/* Fuzzing under libFuzzer's flags: `mirage fuzz` works in a temporary folder, and this follows
 * it. */
#ifndef MIRAGE_CLI_LIBFUZZER_FUZZ_H
#define MIRAGE_CLI_LIBFUZZER_FUZZ_H

#include "cli/libfuzzer/job.h"

/* Returns the exit status, and may set the error beside it. */
int fuzz_as_libfuzzer(const LibFuzzerJob *job, Error *error);

#endif
