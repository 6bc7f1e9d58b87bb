/* What the probes recorded in one run. */
#ifndef MIRAGE_COVERAGE_TRACE_H
#define MIRAGE_COVERAGE_TRACE_H

#include "abi/hit.h"

#include <stddef.h>

/* Borrowed. */
typedef struct Trace {
    const Hit *hits;
    size_t size;
} Trace;

#endif
