/* The table of solvers. Each is also a name for `--without`, and an account in status.json. */
#ifndef MIRAGE_SOLVE_SOLVERS_H
#define MIRAGE_SOLVE_SOLVERS_H

#include "base/rng.h"
#include "solve/problem/goal.h"
#include "solve/problem/patch.h"

typedef struct Solver {
    const char *name, *summary;
    /* Writes up to GOAL_MAX_PATCHES patches of the log's input, and returns their number. */
    size_t (*solve)(TaintLog *log, const Goal *goal, Rng *rng, Patch *patches);
    bool uses_effort; /* it does better with EFFORT_HIGH */
} Solver;

/* The cheapest comes first, and a goal goes to a solver only if no earlier one had a patch. */
extern const Solver solver_table[];
extern const size_t solver_count;

/* A bit for each row. */
typedef uint32_t SolverSet;
#define ALL_SOLVERS UINT32_MAX

/* The patches of the first solver in `set` that has any. */
size_t solvers_solve(SolverSet set, TaintLog *log, const Goal *goal, Rng *rng, Patch *patches);

#endif
