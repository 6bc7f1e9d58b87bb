/* Solves a compare whose operands went through arithmetic, tables or floating point. Runs
 * nothing. */
#ifndef MIRAGE_SOLVE_ARITHMETIC_H
#define MIRAGE_SOLVE_ARITHMETIC_H

#include "solve/problem/goal.h"

/* Inverts the computation where it can, and otherwise searches it by sweeps, Newton steps and
 * bisection. Returns the number of patches. */
size_t arithmetic_solve(TaintLog *log, const Goal *goal, Rng *rng, Patch *patches);

#endif
