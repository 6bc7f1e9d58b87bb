/* Chooses the runs that LeakSanitizer is to see, by the blocks that each has left. */
#ifndef MIRAGE_CHECKER_LEAK_SUSPECTS_H
#define MIRAGE_CHECKER_LEAK_SUSPECTS_H

#include "base/map.h"
#include "executor/executor.h"

#define LEAK_PATH_SLOTS (1U << 16)
#define LEAK_COUNTS 256U

/* Starts as `{0}`. The caller takes inputs out of the two lists. */
typedef struct LeakSuspects {
    Sequence likely; /* have a new mark, left a new number, or more than others on their path */
    Sequence sample; /* of the rest, those that left any first */
    bool has_searched, has_unsearched; /* runs that the executor has searched for leaks, or not */

    uint64_t sample_nanos;
    Map marks_seen;
    bool counts_seen[LEAK_COUNTS];
    uint8_t most_on_path[LEAK_PATH_SLOTS]; /* 1 more than that, or 0 */
} LeakSuspects;

/* A process that keeps its state can check many in one go, and so the sample has many. */
void leak_suspects_note(LeakSuspects *suspects, const Run *runs, size_t count);

/* Whether the likely ones are all that can have leaked. */
bool leak_suspects_are_complete(const LeakSuspects *suspects);

void leak_suspects_free(LeakSuspects *suspects);

#endif
