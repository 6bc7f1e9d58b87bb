/* Tries to turn the compares of the search's log the other way: the stages "operands" and
 * "arithmetic". */
#ifndef MIRAGE_STAGES_FLIP_COMPARES_H
#define MIRAGE_STAGES_FLIP_COMPARES_H

#include "stages/search.h"

typedef struct Scope {
    bool sealed;        /* as in an TaintSummary */
    bool all_sites;     /* also those that another host owns */
    unsigned elsewhere; /* the most covered outcomes to aim at */
} Scope;

/* Aims at every open outcome, and at covered ones in settings where they have not been tried. */
void turn_compares(Search *search, Scope scope);

/* Takes the newest lead, and matches one more element of its word. */
void follow_lead(Search *search);

#endif
