/* Turns a compare at a memory site, by copying one operand over the input behind the other. */
#ifndef MIRAGE_SOLVE_MATCH_H
#define MIRAGE_SOLVE_MATCH_H

#include "solve/problem.h"

/* Offers its answers to a problem that has just begun. */
void match_solve(Problem *problem);

#endif
