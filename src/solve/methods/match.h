/* Turns a compare at a memory site, by copying one operand over the input behind the other. */
#ifndef MIRAGE_SOLVE_METHODS_MATCH_H
#define MIRAGE_SOLVE_METHODS_MATCH_H

#include "solve/problem/problem.h"

/* Offers its answers to a problem that has just begun. */
void match_solve(Problem *problem);

/* The compiler also turns a compare with a short keyword into one of integers. If the problem's
 * condition looks like that, offers what `match_solve` would, resets the problem and returns true.
 */
bool match_word(Problem *problem);

#endif
