/* Decides whether a trace shows anything that earlier traces did not, and knows the frontier. */
#ifndef MIRAGE_COVERAGE_COVERAGE_H
#define MIRAGE_COVERAGE_COVERAGE_H

#include "coverage/nearness.h"
#include "coverage/program.h"
#include "coverage/trace.h"

typedef struct Coverage Coverage;

typedef struct Novelty {
    uint32_t edges;    /* counters that had never been hit, those of tables apart */
    uint32_t states;   /* those of tables */
    uint32_t features; /* counters with a bucket that was not known, all those included */
    uint64_t hash;     /* of the new features */
} Novelty;

/* `published` is kept equal to the known buckets of each counter, for the target to read. Without
 * `tables`, the values of tables are never new. Both pointers must outlive the coverage. */
Coverage *coverage_new(const Program *program, uint8_t *published, bool tables);
void coverage_free(Coverage *coverage);

/* To be called whenever the program has grown. A trace holds only counters of the program. */
void coverage_grow(Coverage *coverage);

/* Writes all of `published` again, after another coverage has used it. */
void coverage_publish(const Coverage *coverage);

/* Aims at `code`, which must outlive the coverage. To be called again after each growth. */
void coverage_aim(Coverage *coverage, const AimedCode *code);
/* NULL without an aim. Valid until the next one. */
Nearness *coverage_nearness(const Coverage *coverage);

/* What `trace` would add. */
Novelty coverage_judge(const Coverage *coverage, Trace trace);
/* Adds `trace` to what is known. */
Novelty coverage_merge(Coverage *coverage, Trace trace);

/* Takes two merged traces of one input. A counter in which they differ is unstable, and never new
 * again. Nor is any outcome of a site that went one way in the first and another in the second. */
void coverage_compare(Coverage *coverage, Trace first, Trace second);
size_t coverage_unstable_count(const Coverage *coverage);

/* The edges that are covered, in the order in which they were. */
size_t coverage_edge_count(const Coverage *coverage);
uint32_t coverage_edge(const Coverage *coverage, size_t index);

/* Whether a counter could be hit and has not been. */
bool coverage_is_open(const Coverage *coverage, uint32_t counter);
bool coverage_reaches(const Coverage *coverage, uint32_t site);
/* Whether a site is reached and has an open outcome. */
bool coverage_on_frontier(const Coverage *coverage, uint32_t site);

/* What covering an open counter is worth: the open counters behind it, itself included, up to some
 * hundreds, and far more on the way to the aim. Whatever ranks outcomes asks this, and nothing
 * else. It may be a little out of date. */
unsigned coverage_worth(Coverage *coverage, uint32_t counter);
/* The same on a logarithmic scale, from 1 up. */
float coverage_log_worth(Coverage *coverage, uint32_t counter);
/* How many times the usual work any goal at this site deserves, covered or not: 1 without an aim,
 * and AIM_EMPHASIS at a changed line. */
#define AIM_EMPHASIS 16.0F
float coverage_emphasis(const Coverage *coverage, uint32_t site);

#endif
