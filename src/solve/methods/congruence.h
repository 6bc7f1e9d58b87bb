/* Solves (a * x + b) % m == r, the shape of random number generators and of many hashes. */
#ifndef MIRAGE_SOLVE_METHODS_CONGRUENCE_H
#define MIRAGE_SOLVE_METHODS_CONGRUENCE_H

#include "taintlog/formula.h"

/* That a term is `value` plus any multiple of `period`. */
typedef struct Congruence {
    TermId variable;
    uint64_t value, period;
} Congruence;

/* For a term that adds constants to another and multiplies it by constants: the values of that one
 * which leave this remainder, if nothing overflows. Returns false if there are none. */
bool congruence_solve(const Formula *formula, TermId id, uint64_t modulus, uint64_t remainder,
                      Congruence *congruence);

/* The Chinese remainder theorem. Fails, and changes nothing, if they are of different terms, have
 * no value in common, or have too long a period together. */
bool congruence_join(Congruence *congruence, const Congruence *other);

#endif
