/* What is remembered of an entry's taint log: which bytes matter, and to what. */
#ifndef MIRAGE_TAINTLOG_TAINT_SUMMARY_H
#define MIRAGE_TAINTLOG_TAINT_SUMMARY_H

#include "base/rng.h"
#include "coverage/coverage.h"
#include "taintlog/compares.h"

#define SUMMARY_HOT_OFFSETS 128U
#define SUMMARY_TARGETS 8U
#define TARGET_OFFSETS 8U

/* The bytes that decide a site on the frontier. */
typedef struct HotCompare {
    uint32_t site;
    uint32_t offset_count;
    uint32_t offsets[TARGET_OFFSETS];
} HotCompare;

typedef struct TaintSummary {
    uint32_t
        hot[SUMMARY_HOT_OFFSETS]; /* offsets that compares read, drawn in favour of rare outcomes */
    HotCompare targets[SUMMARY_TARGETS];
    uint32_t hot_count, target_count;
    bool sealed; /* it passes a checksum, which most changes will break */
} TaintSummary;

/* How many entries take the outcome of a counter. */
typedef uint32_t Holders(const void *context, uint32_t counter);

/* Fills in the hot offsets and the targets. */
void taint_summary_gather(TaintSummary *summary, TaintLog *log, const Program *program,
                          const Coverage *coverage, Holders *holders, const void *context,
                          Rng *rng);

#endif
