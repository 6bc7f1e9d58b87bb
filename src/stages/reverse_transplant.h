/* A transplant the other way round, for a condition that depends on the program's state and on no
 * byte: the donor is in that state already, so the conditions in its way are solved instead. */
#ifndef MIRAGE_STAGES_REVERSE_TRANSPLANT_H
#define MIRAGE_STAGES_REVERSE_TRANSPLANT_H

#include "stages/search.h"

/* The search's log is that of a donor for `counter`, with the hoisted copy of its site logged. The
 * log is overwritten. */
void steer_donor(Search *search, uint32_t counter);

#endif
