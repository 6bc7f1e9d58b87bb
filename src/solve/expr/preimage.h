/* Undoes one arithmetic operation: the operands with which it would give a result. */
#ifndef MIRAGE_SOLVE_EXPR_PREIMAGE_H
#define MIRAGE_SOLVE_EXPR_PREIMAGE_H

#include "base/rng.h"
#include "solve/expr/trial.h"

#define MAX_PREIMAGES 6U

/* One operand of a term is sought, and the other stays. */
typedef struct Equation {
    const Term *term;
    unsigned side;    /* of the one sought; 0 is the left */
    uint64_t most;    /* a bound on it */
    uint64_t current; /* its value now */
    uint64_t other;
    uint64_t result; /* the whole of it, although only the bits of `mask` matter */
    uint64_t mask;
} Equation;

/* Writes up to MAX_PREIMAGES demands on the operand, any of which gives the result, the nearest to
 * its current value first. With `rng`, one is chosen at random where there are many. */
size_t preimage_find(const Equation *equation, Rng *rng, Demand *demands);

#endif
