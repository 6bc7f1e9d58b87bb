/* Assembles new probes, which change nothing that the program can see. */
#ifndef MIRAGE_REPAIR_REWRITE_PROBE_H
#define MIRAGE_REPAIR_REWRITE_PROBE_H

#include "repair/counters.h"
#include "repair/rewrite/assembly.h"

/* What a hook may change beside the general registers, and the program may need. */
typedef enum Vectors {
    VECTORS_NONE,
    VECTORS_SSE, /* and the x87's */
    VECTORS_AVX  /* all that is wider too */
} Vectors;

/* What the probes of one function share. */
typedef struct ProbeStyle {
    const Counters *counters;
    const Instruction *hook;
    Vectors vectors;
} ProbeStyle;

ProbeStyle probe_style(const Audit *audit, const Counters *counters, uint32_t function);

/* A rank of the places for a probe: 0 where it has to save nothing. */
unsigned probe_cost(const ProbeStyle *style, RegisterSet live);

void probe_write(const ProbeStyle *style, uint64_t counter, RegisterSet live, Assembly *assembly);

#endif
