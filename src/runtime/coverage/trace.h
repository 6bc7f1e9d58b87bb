/* Turns the counters of all modules into a run's result. */
#ifndef MIRAGE_RUNTIME_COVERAGE_TRACE_H
#define MIRAGE_RUNTIME_COVERAGE_TRACE_H

#include "abi/channel.h"

void mirage_trace_start(void);

/* Fills in the hits, and the path and trace where `reports` or an unknown bucket calls for them.
 * Leaves the counters zero. */
void mirage_trace_collect(MirageResult *result, unsigned reports);

void mirage_trace_discard(void);

/* Discards the hits so far, but keeps those of the source variant in the channel, for reports. */
void mirage_trace_end_startup(void);

/* Sets the hits so far aside, for code that ran once in place of every run. The second function
 * begins a run with them, so that its trace is the one that a whole run has. */
void mirage_trace_keep_prefix(void);
void mirage_trace_add_prefix(void);

/* Whether the run that has yet to be collected hit a counter. */
bool mirage_trace_has(uint32_t counter);

/* Tells `visit` of each counter that this run has hit so far. */
void mirage_trace_visit(void (*visit)(uint32_t counter, uint8_t count));

#endif
