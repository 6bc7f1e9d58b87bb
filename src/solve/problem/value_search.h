/* Looks for a value of one variable that meets a condition, by asking how far off each one is. */
#ifndef MIRAGE_SOLVE_PROBLEM_VALUE_SEARCH_H
#define MIRAGE_SOLVE_PROBLEM_VALUE_SEARCH_H

#include "taintlog/bits.h"

/* How two sides differ. */
typedef struct Gap {
    bool known; /* if not, the rest means nothing and `met` is false */
    bool met;
    uint64_t wrong;  /* left ^ right */
    double distance; /* left - right */
} Gap;

typedef struct ValueSearch {
    Gap (*measure)(void *context, uint64_t value);
    void *context;
    int64_t *fuel; /* the search ends when this is spent */
    uint64_t start;
    unsigned bits;
    Order order;
    /* The value that met the condition, or else the closest so far. Both start as zeros. */
    uint64_t best;
    Gap best_gap;
} ValueSearch;

/* Each returns whether the condition was met. */

/* Tries up to `limit` values, those nearest to the start first. */
bool value_search_sweep(ValueSearch *search, uint64_t limit);

/* For an equality of polynomials modulo a power of two: settles one bit after another, from the
 * lowest, since no higher bit can undo a lower one. */
bool value_search_lift(ValueSearch *search);

/* For an equality that is linear in the bits, as shifts, XORs and CRCs are: Gaussian elimination.
 */
bool value_search_linear(ValueSearch *search);

/* For a function that is smooth in places: brackets a crossing with Newton steps of bounded growth,
 * and narrows it by secants and bisection. An inequality is met at its boundary. */
bool value_search_slope(ValueSearch *search);

#endif
