/* Finds checksums by experiment, has the phantom pass them by force, and repairs the inputs that
 * then look new. */
#ifndef MIRAGE_SEARCH_CHECKSUM_REPAIR_H
#define MIRAGE_SEARCH_CHECKSUM_REPAIR_H

#include "base/rng.h"
#include "runner/runner.h"

typedef struct ChecksumRepair ChecksumRepair;

/* The pointers must outlive the result. */
ChecksumRepair *checksum_repair_new(Runner *runner, Rng *rng);
void checksum_repair_free(ChecksumRepair *repair);

/* Looks for checksums in the runner's log, which is that of `input` before and after. Returns
 * whether the input passes one. `nanos` is what the log took. */
bool checksum_repair_detect(ChecksumRepair *repair, Bytes input, uint64_t nanos);

bool checksum_repair_knows_any(const ChecksumRepair *repair);
bool checksum_repair_knows(const ChecksumRepair *repair, uint32_t site);

/* The plan for changed copies of an input. If it is `checksummed`, they would fail its checksums,
 * so the phantom passes those by force. Valid until the next detection or repair. */
RunPlan checksum_repair_plan(ChecksumRepair *repair, const char *account, bool checksummed);

/* As `runner_taint`, with the checksums passed by force. */
bool checksum_repair_taint(ChecksumRepair *repair, Bytes input);

/* Whether the run of the runner's log tests a known checksum. */
bool checksum_repair_is_needed(const ChecksumRepair *repair);

/* Has the next repair take in an input that the phantom could not tell to be of interest. */
void checksum_repair_add(ChecksumRepair *repair, Bytes input);

/* Puts true sums into one input, and queues it. */
void checksum_repair_mend(ChecksumRepair *repair, Buffer *input);

/* Puts true sums into what looked new in forced runs, and lets the source judge it. */
void checksum_repair_run(ChecksumRepair *repair);

#endif
