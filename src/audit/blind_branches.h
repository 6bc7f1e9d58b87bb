/* Decides which branches of a function are blind, with its probes as they are or as planned.
 *
 * A branch is blind when two of its outcomes can lead to the same next probe. Copies of a probe
 * with one counter are the same probe. A return counts as one probe, wherever it is, and so does
 * the end of the run. The probes of the functions that it calls do not count. */
#ifndef MIRAGE_AUDIT_BLIND_BRANCHES_H
#define MIRAGE_AUDIT_BLIND_BRANCHES_H

#include "audit/result.h"

typedef struct BlindBranches BlindBranches;

/* Starts from the probes that an audited function has. */
BlindBranches *blind_branches_new(const Audit *audit, uint32_t function);
void blind_branches_free(BlindBranches *branches);

/* Each supposes a probe with a counter of its own: at the start of a block, or on an edge. */
void blind_branches_probe_block(BlindBranches *branches, uint32_t block);
void blind_branches_probe_edge(BlindBranches *branches, uint32_t edge);

/* Whether a block ends with a choice of two or more outcomes that is not a compiler's check. */
bool blind_branches_is_branch(const BlindBranches *branches, uint32_t block);

/* If it is blind, `edges` gets two of the block's edges that cannot be told apart. */
bool blind_branches_is_blind(BlindBranches *branches, uint32_t block, uint32_t edges[2]);

#endif
