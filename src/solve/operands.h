/* Solves a compare whose operands are the input's own bytes in any order and width, a number
 * written as text, a string, or the input's length. Runs nothing. */
#ifndef MIRAGE_SOLVE_OPERANDS_H
#define MIRAGE_SOLVE_OPERANDS_H

#include "solve/problem/goal.h"

/* Replaces the field with the value that it needs. Returns the number of patches. */
size_t operands_solve(TaintLog *log, const Goal *goal, Patch *patches);

#endif
