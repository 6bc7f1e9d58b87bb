/* Finds the registers and flags whose values the program still needs.
 *
 * The calling convention is trusted only as far as compilers keep it: gcc holds values in volatile
 * registers across calls of functions that it knows to spare them. So a register counts as lost
 * in a call, or at a return, only if the function in question can be seen to destroy it. */
#ifndef MIRAGE_REPAIR_LIVENESS_H
#define MIRAGE_REPAIR_LIVENESS_H

#include "audit/result.h"

typedef struct Liveness Liveness;

/* The audit must outlive the result. */
Liveness *liveness_new(const Audit *audit);
void liveness_free(Liveness *liveness);

/* What is live before each instruction of a function. The caller frees it. Registers that a callee
 * must preserve are always live, which also covers all that a landing pad can rely on. */
RegisterSet *liveness_of(const Liveness *liveness, uint32_t function);

#endif
