/* Decides how new probes count, and hands out their counters. */
#ifndef MIRAGE_REPAIR_COUNTERS_H
#define MIRAGE_REPAIR_COUNTERS_H

#include "audit/result.h"
#include "base/map.h"
#include "repair/runtime.h"

/* What a counter is. */
typedef enum Counting {
    COUNTING_INDEX,         /* an index in the map, behind those in use */
    COUNTING_SHARED_INDEX,  /* an index anywhere in the 64 KB that hashed edges use too */
    COUNTING_GUARD,         /* the address of a guard, which gets an index at start-up */
    COUNTING_AFL_GCC,       /* a block number for __afl_maybe_log */
    COUNTING_HOOK,          /* nothing: a hook tells blocks by its return address */
    COUNTING_NUMBERED_HOOK, /* a block number for a hook */
} Counting;

typedef struct Counters {
    Counting counting;
    Runtime runtime;         /* unless probes are calls */
    const Instruction *hook; /* if they are: one that calls the hook */
    uint64_t first;          /* the first index or guard */
    uint64_t numbers_tried;
    Map taken;    /* block numbers that the binary has already */
    size_t count; /* handed out so far */
} Counters;

/* Fails for instrumentation that cannot be repaired. The caller frees `counters` either way, and
 * sets `first` for guards. */
bool counters_choose(const Audit *audit, Counters *counters, Error *error);
void counters_free(Counters *counters);

uint64_t counters_next(Counters *counters);

#endif
