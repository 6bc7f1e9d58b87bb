/* Solves a goal's equation together with those of its guards, by Newton's method. */
#ifndef MIRAGE_SOLVE_METHODS_EQUATIONS_H
#define MIRAGE_SOLVE_METHODS_EQUATIONS_H

#include "solve/problem/problem.h"

/* Leaves the trial at the answer if it returns true, and anywhere otherwise. Nothing may be held.
 * A guard that one more inversion can mend is left out. */
bool equations_solve(Problem *problem);

#endif
