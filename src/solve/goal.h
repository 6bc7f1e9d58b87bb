/* Works out, from a taint log and without running anything, how to turn one compare. */
#ifndef MIRAGE_SOLVE_GOAL_H
#define MIRAGE_SOLVE_GOAL_H

#include "base/rng.h"
#include "solve/patch.h"
#include "taintlog/log.h"

typedef struct Goal Goal;

/* Sets the `kind`, `predicate`, `bits`, `cases` and `case_count` of `goal` to those of the site
 * with this number. Returns false if there is no such site. */
typedef bool DescribeSite(const void *sites, uint32_t site, Goal *goal);

/* How long a goal that has no answer may take. */
typedef enum Effort {
    EFFORT_NORMAL, /* some tens of microseconds */
    EFFORT_HIGH    /* about a millisecond: for the frontier */
} Effort;

/* An outcome that a logged compare should take. */
struct Goal {
    const MirageCompare *compare; /* one of the log's own */
    MirageSiteKind kind;
    uint8_t predicate, bits;
    uint32_t outcome;
    const uint64_t *cases; /* of a switch: one for each outcome but the default */
    size_t case_count;
    Effort effort;
    size_t max_length; /* to which a patch may resize the input; 0 for MIRAGE_MAX_INPUT */
    /* The log does not say what its other compares test. Given this, the same for every goal of a
     * log, patches that keep the outcomes of earlier compares are sought and come first. */
    DescribeSite *describe;
    const void *sites;
};

#define GOAL_MAX_PATCHES 4U

/* Both write up to GOAL_MAX_PATCHES different patches of the log's input, the most promising
 * first, and return their number. */

/* For operands that are the input's own bytes in any order and width, a number written as text, a
 * string, or the input's length: replaces the field with the value that it needs. */
size_t operands_solve(TaintLog *log, const Goal *goal, Patch *patches);

/* For operands that went through arithmetic, tables or floating point: inverts the computation
 * where it can, and otherwise searches it by sweeps, Newton steps and bisection. */
size_t arithmetic_solve(TaintLog *log, const Goal *goal, Rng *rng, Patch *patches);

#endif
