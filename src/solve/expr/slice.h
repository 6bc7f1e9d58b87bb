/* A term seen as a function of one term below it, through which all its paths to the input go. */
#ifndef MIRAGE_SOLVE_EXPR_SLICE_H
#define MIRAGE_SOLVE_EXPR_SLICE_H

#include "taintlog/formula.h"

#define SLICE_MAX_STEPS 64U

/* Its operands are cells. */
typedef struct SliceStep {
    const Term *term;
    uint8_t left, right;
} SliceStep;

/* Cell n is the result of step n, and step 0 is the last. The variable and constants follow. */
typedef struct Slice {
    TermId variable;
    size_t count;
    SliceStep steps[SLICE_MAX_STEPS];
    uint64_t cells[2 * SLICE_MAX_STEPS + 1];
} Slice;

/* Finds the nearest such term, or the byte itself if there is only one. */
bool slice_find(const Formula *formula, TermId id, Slice *slice);

/* Clears `*defined` as `term_apply` does. */
uint64_t slice_apply(Slice *slice, uint64_t variable, bool *defined);

#endif
