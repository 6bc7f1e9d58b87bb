/* What is remembered of an entry's taint log: which bytes matter, and to what. */
#ifndef MIRAGE_TAINTLOG_TAINT_SUMMARY_H
#define MIRAGE_TAINTLOG_TAINT_SUMMARY_H

#include "base/rng.h"
#include "coverage/coverage.h"
#include "taintlog/compares.h"

#define INSIGHT_HOT 128U
#define INSIGHT_TARGETS 8U
#define TARGET_OFFSETS 8U

/* The bytes that decide a site on the frontier. */
typedef struct HotCompare {
    uint32_t site;
    uint32_t offset_count;
    uint32_t offsets[TARGET_OFFSETS];
} HotCompare;

typedef struct TaintSummary {
    uint32_t hot[INSIGHT_HOT]; /* offsets that compares read, drawn in favour of rare outcomes */
    HotCompare targets[INSIGHT_TARGETS];
    uint32_t hot_count, target_count;
    bool sealed; /* it passes a checksum, which most changes will break */
} TaintSummary;

/* How many entries take the outcome of a counter. */
typedef uint32_t Holders(const void *context, uint32_t counter);

/* Fills in the hot offsets and the targets. */
void taint_summary_gather(TaintSummary *summary, TaintLog *log, const Program *program,
                          const Coverage *coverage, Holders *holders, const void *context,
                          Rng *rng);

/* At most `limit` of the origins, of which the last ones are kept for certain: in a parser, the
 * byte that was read last is the one that did not fit. */
uint32_t origins_sample(const Origins *origins, uint32_t *offsets, uint32_t limit, Rng *rng);

#endif
