/* One goal while it is being solved: the earlier compares that it should keep, and its answers. */
#ifndef MIRAGE_SOLVE_PROBLEM_PROBLEM_H
#define MIRAGE_SOLVE_PROBLEM_PROBLEM_H

#include "solve/problem/condition.h"

#define PROBLEM_MAX_GUARDS 96U
#define PROBLEM_MAX_PLACES 96U

typedef struct Problem {
    TaintLog *log;
    const Goal *goal;
    Trial *trial;
    Rng *rng;
    Condition wanted;

    /* A guard is an earlier compare with its logged outcome. Those that read a place, which is an
     * offset or the length, are added when the trial first changes it. */
    Condition guards[PROBLEM_MAX_GUARDS];
    uint32_t guard_compares[PROBLEM_MAX_GUARDS];
    uint32_t places[PROBLEM_MAX_PLACES];
    size_t guard_count, place_count;
    /* A field that has only one right value, or NULL. Compares of it alone cannot be helped. */
    const Term *settled;

    Patch *patches; /* the best so far, in order */
    uint64_t costs[GOAL_MAX_PATCHES];
    size_t patch_count;
    unsigned order; /* added to that of every offer */
} Problem;

/* Starts with an empty formula and the fuel of the goal's effort. */
void problem_begin(Problem *problem, TaintLog *log, const Goal *goal, Rng *rng, Patch *patches);

/* Empties the formula again, and keeps the answers and the fuel. */
void problem_reset(Problem *problem);

/* Returns the number of patches. */
size_t problem_end(Problem *problem);

/* Counts the guards that the trial may break. If it surely breaks some, `*first` is the one that
 * the run met first. */
unsigned problem_broken(Problem *problem, const Condition **first);

/* What makes one answer worse than another, the gravest first. Changing more bytes comes last. */
typedef struct Flaws {
    unsigned doubts; /* as grave as as many broken guards */
    unsigned order;  /* the caller's own preference */
} Flaws;

/* One more edit, beyond what a trial can express. What it removes lies within the input. */
typedef struct Tail {
    size_t offset, removed;
    Bytes bytes;
} Tail;

/* Keeps the trial, with `tail` if that is not NULL, if it is among the best answers. Returns
 * whether it is clean: an answer without doubts or broken guards. */
bool problem_offer(Problem *problem, Flaws flaws, const Tail *tail);

bool problem_has_clean(const Problem *problem);

#endif
