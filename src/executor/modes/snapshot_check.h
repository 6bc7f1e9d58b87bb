/* Compares a sample of a snapshot's runs with the same runs in new processes. */
#ifndef MIRAGE_EXECUTOR_MODES_SNAPSHOT_CHECK_H
#define MIRAGE_EXECUTOR_MODES_SNAPSHOT_CHECK_H

#include "executor/server/servers.h"

/* Starts as `{0}`. */
typedef struct SnapshotCheck {
    uint64_t runs, next;
    uint64_t samples, differences;
    uint64_t next_nanos; /* by the clock, if samples are slow */
} SnapshotCheck;

/* Counts a batch of `count` runs. Returns the one to compare, or `count` if none is due. */
uint32_t snapshot_check_choose(SnapshotCheck *check, uint32_t count, unsigned skipped_ms);

/* Takes a run of the batch that was just made. Returns true if it keeps within the limits of time
 * and memory in a new process. */
bool snapshot_check_keeps_limits(Servers *servers, uint32_t run);

/* Takes a run of the batch that was just made with its path reported. Returns true if the snapshot
 * keeps differing from new processes that agree with one another. */
bool snapshot_check_differs(Servers *servers, uint32_t run);

/* After such a difference: whether it is the snapshot's fault. A program that reads uninitialised
 * memory differs now and then with whatever lies there, and should keep its snapshot. */
bool snapshot_check_is_to_blame(SnapshotCheck *check, Servers *servers, uint32_t run);

#endif
