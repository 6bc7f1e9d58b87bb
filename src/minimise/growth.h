/* Finds the fewest inputs by which a process that runs many outgrows its limit on memory. */
#ifndef MIRAGE_MINIMISE_GROWTH_H
#define MIRAGE_MINIMISE_GROWTH_H

#include "minimise/reproducer.h"

typedef enum Growth {
    GROWTH_EXPLAINED, /* by leaks, which are bugs of their own, or by a sanitizer's own memory */
    GROWTH_SHOWN,     /* `diagnosed` has broken the limit */
    GROWTH_TOO_SLOW   /* to be shown now; the reproducer has the rounds that it should need */
} Growth;

/* `reproducer` has what is remembered of `earlier_runs` runs, after which the limit was broken. */
bool growth_seek(Diagnoser *diagnoser, const Binary *binary, Reproducer *reproducer,
                 uint64_t earlier_runs, DiagnosedRun *diagnosed, Growth *growth, Error *error);

#endif
