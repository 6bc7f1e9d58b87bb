/* Moves an answer that breaks guards to one that keeps them and still meets the goal.
 *
 * The functions start from a trial that meets the goal, offer what they find, return whether that
 * is clean, and leave the trial's values as they were. */
#ifndef MIRAGE_SOLVE_METHODS_RECONCILE_H
#define MIRAGE_SOLVE_METHODS_RECONCILE_H

#include "solve/problem/problem.h"

/* Inverts whichever condition fails, a few times in a row; after the first walk, at random. */
bool reconcile_walk(Problem *problem, unsigned walks);

/* Solves the equations of the goal and its guards together. */
bool reconcile_equations(Problem *problem);

/* Solves remainders or equations together, or searches each field while inversion keeps the goal
 * met. */
bool reconcile_search(Problem *problem);

#endif
