/* Keeps a few inputs for each place in which runs have crashed, for the search to go on from. */
#ifndef MIRAGE_RUNNER_CRASHES_H
#define MIRAGE_RUNNER_CRASHES_H

#include "base/map.h"
#include "base/memory.h"
#include "base/rng.h"
#include "executor/run.h"

typedef struct Crash {
    Buffer input;
    uint64_t nanos;  /* that a run of it costs */
    uint64_t effort; /* the nanoseconds that have been spent on it; kept by the caller */
    uint32_t rank;   /* among those of its place, from 1 */
} Crash;

/* Starts as `{0}`. */
typedef struct Crashes {
    Map seen;     /* by signature */
    Map by_place; /* how many are kept */
    LIST(Crash) kept;
} Crashes;

/* Takes a run that crashed and cost `nanos`. `novelty` is as from `failed_edges_merge`. Returns
 * whether it is the first in its place. */
bool crashes_add(Crashes *crashes, const Run *run, uint64_t novelty, uint64_t nanos);

/* Draws an index, preferring those that have had little effort. There must be any. */
size_t crashes_draw(const Crashes *crashes, Rng *rng);

void crashes_free(Crashes *crashes);

#endif
