/* Solves a compare about which nothing is known but the bytes that change its operands, by
 * running changed inputs and watching them. */
#ifndef MIRAGE_SOLVE_DESCENT_H
#define MIRAGE_SOLVE_DESCENT_H

#include "taintlog/operand_values.h"

typedef enum DescentRun {
    DESCENT_REACHED,
    DESCENT_MISSED,     /* the run did not get there */
    DESCENT_OUT_OF_RUNS /* no more runs are to be had */
} DescentRun;

typedef struct Descent {
    const Site *site;        /* not a switch */
    uint32_t outcome;        /* that is wanted */
    const uint32_t *offsets; /* rising */
    size_t offset_count;
    DescentRun (*observe)(void *context, Bytes input, OperandValues *values);
    void *context;
} Descent;

/* Changes `input` at the offsets: by copying operands, by Newton steps and bisection on the bytes
 * as one number, and then byte by byte. Returns whether the compare now takes the outcome. */
bool descent_solve(const Descent *descent, Buffer *input);

#endif
