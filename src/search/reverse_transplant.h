/* A transplant the other way round, for a condition that depends on the program's state and on no
 * byte: the donor is in that state already, so the conditions in its way are solved instead. */
#ifndef MIRAGE_SEARCH_REVERSE_TRANSPLANT_H
#define MIRAGE_SEARCH_REVERSE_TRANSPLANT_H

#include "runner/runner.h"
#include "solve/solvers.h"

/* The runner's log is that of a donor for `counter`, with the hoisted copy of its site logged. The
 * log is overwritten. With `lengths`, records are resized along with their length fields. */
void reverse_transplant(Runner *runner, uint32_t counter, SolverSet solvers, bool lengths,
                        Rng *rng);

#endif
