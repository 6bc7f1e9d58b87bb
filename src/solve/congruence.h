/* Solves (a * x + b) % m == r, the shape of random number generators and of many hashes. */
#ifndef MIRAGE_SOLVE_CONGRUENCE_H
#define MIRAGE_SOLVE_CONGRUENCE_H

#include "solve/formula.h"

typedef struct Congruence {
    TermId variable;
    uint64_t value;
} Congruence;

/* For a term that adds constants to another and multiplies it by constants: the least value of that
 * one which leaves this remainder, if nothing overflows. Returns false if there is none. */
bool congruence_solve(const Formula *formula, TermId id, uint64_t modulus, uint64_t remainder,
                      Congruence *congruence);

#endif
