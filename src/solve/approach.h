/* Comes as near to an ordered goal as the earlier compares allow, whether or not it can be met. */
#ifndef MIRAGE_SOLVE_APPROACH_H
#define MIRAGE_SOLVE_APPROACH_H

#include "solve/problem/goal.h"

/* Returns false if the input is as near as it gets. */
bool approach_solve(TaintLog *log, const Goal *goal, Rng *rng, Patch *patch);

#endif
