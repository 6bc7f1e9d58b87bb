/* What the phantom variant records: how close runs came to the outcomes of watched sites. */
#ifndef MIRAGE_ABI_PHANTOM_H
#define MIRAGE_ABI_PHANTOM_H

#include "abi/state/states.h"
#include "abi/version.h"

#include <stdint.h>

/* A site's occurrences in one run are told apart in this many groups, the late ones coarsely. */
#define MIRAGE_OCCURRENCE_GROUPS 8U
/* The score of an outcome that was taken. Lower scores measure closeness. */
#define MIRAGE_TAKEN 255U
#define MIRAGE_MAX_NOTES (1U << 16)
#define MIRAGE_MAX_RESTING 4096U
#define MIRAGE_MAX_SLOPES 64U

/* The group of the occurrence that has `earlier` before it: 0, 1, 2, 3, 4-7, 8-15, 16-63, more. */
static inline uint8_t mirage_occurrence_group(uint32_t earlier) {
    if (earlier < 8)
        return (uint8_t)(earlier < 4 ? earlier : 4);
    return earlier < 16 ? 5 : earlier < 64 ? 6 : 7;
}

/* A run beat the best score of one outcome in one group of occurrences. */
typedef struct MirageNote {
    uint32_t site;
    uint32_t outcome;
    uint16_t run; /* its place in the batch */
    uint8_t group;
    uint8_t score;
} MirageNote;

/* One outcome of a watched integer site, whose exact distance counts in runs that reach the site,
 * in place of any score. The fuzzer fills it in. A run that comes below `nearest` replaces that,
 * and `run`. */
typedef struct MirageSlope {
    uint32_t site, counter; /* the latter is that of the site's outcome 0 */
    uint32_t outcome;
    uint16_t run, steps; /* the latter counts such runs */
    uint64_t nearest;    /* 0 if it was taken */
    uint64_t current;    /* the runtime's own: the least of this run */
} MirageSlope;

typedef struct MiragePhantomArea {
    uint32_t note_count;   /* reset by the fuzzer before a batch */
    uint32_t faulted_runs; /* likewise: runs in which a hoisted load raised a signal */
    uint32_t generation;   /* the runtime's own: numbers the runs */
    /* Sites whose MIRAGE_WATCH the runtime has cleared until the next run. The fuzzer resets the
     * count whenever it writes those bits. */
    uint32_t resting_count;
    uint32_t resting[MIRAGE_MAX_RESTING];
    MirageNote notes[MIRAGE_MAX_NOTES];
    uint32_t slope_count; /* the site of a single one never rests */
    MirageSlope slopes[MIRAGE_MAX_SLOPES];
    uint8_t slope_of[MIRAGE_MAX_SITES]; /* an index, which holds only if that slope agrees */
    /* The runtime's own, by site: occurrences in the current run, and faults in all runs. */
    struct {
        uint32_t generation;
        uint8_t visits, occurrences; /* the latter leaves out those whose slice failed */
        uint16_t faults;
    } sites[MIRAGE_MAX_SITES];
    /* By an outcome's counter. The fuzzer retires an outcome by setting MIRAGE_TAKEN. */
    uint8_t best[MIRAGE_MAX_COUNTERS][MIRAGE_OCCURRENCE_GROUPS];
    MirageStateArea states;
} MiragePhantomArea;

#endif
