/* Meets a goal that cannot be inverted, by evaluating it for many values of its fields.
 *
 * Each function leaves the trial at the answer if it returns true, and anywhere otherwise. */
#ifndef MIRAGE_SOLVE_METHODS_EXPLORE_H
#define MIRAGE_SOLVE_METHODS_EXPLORE_H

#include "solve/methods/field.h"
#include "solve/problem/problem.h"

/* Moves one field alone, by every method that suits it. Leaves the trial as it was on failure. */
bool explore_field(Problem *problem, const Field *field);

/* Tries every value of a field, from a random one on, as far as the fuel goes. Likewise. */
bool explore_exhaustively(Problem *problem, const Field *field);

/* Moves several narrow fields as one, if the goal is linear in their bits. Likewise. */
bool explore_jointly(Problem *problem, const Fields *fields);

/* Moves one field after another closer to the goal, and with `guarded` only as far as guards let.
 */
bool explore_descent(Problem *problem, const Fields *fields, bool guarded);

#endif
