/* Changes a trial so that a term gets the bits demanded of it, by working down towards the input.
 *
 * Where both operands of a term rest on the same bytes this can go wrong, so evaluate the result.
 * On failure the trial is as it was. */
#ifndef MIRAGE_SOLVE_METHODS_INVERT_H
#define MIRAGE_SOLVE_METHODS_INVERT_H

#include "solve/problem/condition.h"

/* How to choose where there is a choice. Zeros change the later field, and that the least. */
typedef struct Choices {
    bool earlier; /* change the operand that lies earlier in the input */
    Rng *rng;     /* choose at random */
} Choices;

bool invert_term(Trial *trial, TermId id, Demand demand, Choices choices);

/* This one does evaluate the result. */
bool invert_condition(Trial *trial, const Condition *condition, Choices choices);

#endif
