/* Tries a target on a few inputs before it is fuzzed, so that a campaign is not spent on nothing.
 */
#ifndef MIRAGE_EXECUTOR_VET_H
#define MIRAGE_EXECUTOR_VET_H

#include "base/file.h"
#include "executor/executor.h"

/* At most this many of the seeds are run. */
#define VET_MAX_SEEDS 8U

/* Fails if the target cannot be started or never looks at its input, and quotes what it said.
 * Either way, adds printable lines to `warnings`: what containment denied it, or cannot deny.
 * If `lenient`, a main() that succeeds without looking is only a warning. */
bool vet_target(const ExecutorOptions *options, const Bytes *seeds, size_t count, bool lenient,
                PathList *warnings, Error *error);

#endif
