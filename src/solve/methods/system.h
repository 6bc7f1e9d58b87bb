/* Solves the compare that ended a run together with all the earlier ones, where those tie many
 * bytes to one another. The other methods see only the nearest few, and change only the goal's
 * bytes. */
#ifndef MIRAGE_SOLVE_METHODS_SYSTEM_H
#define MIRAGE_SOLVE_METHODS_SYSTEM_H

#include "solve/problem/problem.h"

/* Starts from an empty formula, and returns whether it has offered an answer. If not, it leaves the
 * formula empty. It needs high effort, and takes time in proportion to the ties. */
bool system_solve(Problem *problem);

#endif
