/* What a solver is asked for: an outcome that one logged compare should take. */
#ifndef MIRAGE_SOLVE_PROBLEM_GOAL_H
#define MIRAGE_SOLVE_PROBLEM_GOAL_H

#include "base/rng.h"
#include "coverage/program.h"
#include "solve/problem/patch.h"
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
    const MirageCompare *compare; /* one of the log's own, unless `after` is given */
    size_t after;                 /* so many of the log's compares come before it */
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

/* A solver writes at most this many patches of the log's input. They all differ, and the most
 * promising comes first. */
#define GOAL_MAX_PATCHES 4U

/* With normal effort and no limit on length. */
Goal goal_of_compare(const Program *program, const MirageCompare *compare, uint32_t outcome);

#endif
