/* Changes a log's input so that one of its compares goes another way. */
#ifndef MIRAGE_SOLVE_FLIP_H
#define MIRAGE_SOLVE_FLIP_H

#include "solve/solvers.h"

/* Sets `flipped` to the best answer of the solvers, which is at most a little longer. Returns false
 * if they have none. */
bool flip_solve(SolverSet solvers, TaintLog *log, Goal goal, Rng *rng, Buffer *flipped);

/* Whether the run has really made the compare, on the input, and it has another outcome. */
bool flip_is_possible(const TaintLog *log, const Site *site, const MirageCompare *compare);

/* A random outcome that the compare has not taken. A site with only one gets 1. */
uint32_t flip_other_outcome(const Site *site, const MirageCompare *compare, Rng *rng);

#endif
