/* Tries a target on a few inputs before it is fuzzed, so that a campaign is not spent on nothing.
 */
#ifndef MIRAGE_EXECUTOR_VET_H
#define MIRAGE_EXECUTOR_VET_H

#include "base/file.h"
#include "executor/executor.h"

/* At most this many of the seeds are run. */
#define VET_MAX_SEEDS 8U

/* What the trial runs have shown. Starts as `{0}`. */
typedef struct Vetting {
    PathList warnings; /* printable */
    Sequence failures; /* inputs of Mirage's own that failed */
    bool all_timed_out;
    uint64_t longest_nanos; /* of the runs that ended by themselves */
} Vetting;

/* Fails if the target cannot be started or never looks at its input, and quotes what it said. If
 * `lenient`, a main() that succeeds without looking is only a warning. Either way it replaces
 * `vetting`, which the caller frees. */
bool vet_target(const ExecutorOptions *options, const Bytes *seeds, size_t count, bool lenient,
                Vetting *vetting, Error *error);
void vetting_free(Vetting *vetting);

#endif
