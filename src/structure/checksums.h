/* Keeps track of the sites that check a sum over the input, and works out how to mend one. */
#ifndef MIRAGE_STRUCTURE_CHECKSUMS_H
#define MIRAGE_STRUCTURE_CHECKSUMS_H

#include "base/rng.h"
#include "solve/problem/patch.h"
#include "taintlog/compares.h"

typedef struct Checksums Checksums;

Checksums *checksums_new(void);
void checksums_free(Checksums *checksums);

#define MAX_SUM_PROBES 9U
/* It is a checksum if a change at this many of the offsets changes the computed side alone. */
#define PROBES_AS_PROOF 3U

/* An experiment that tells whether a compare which an input has passed is a checksum. */
typedef struct SumProbe {
    uint32_t site, occurrence;
    unsigned computed; /* the side that would be the sum */
    uint32_t offsets[MAX_SUM_PROBES];
    size_t offset_count;
} SumProbe;

/* Finds a compare of the log that is worth the experiment. Each site is proposed a few times. */
bool checksums_propose(Checksums *checksums, const TaintLog *log, const Program *program,
                       SumProbe *probe);
void checksums_accept(Checksums *checksums, uint32_t site);

bool checksums_has(const Checksums *checksums, uint32_t site);
/* Valid until the next change. */
const uint32_t *checksums_sites(const Checksums *checksums, size_t *count);

/* Whether the run passed a checksum. */
bool checksums_passed(const Checksums *checksums, const TaintLog *log, const Program *program);
/* The first checksum that a forced run would have failed, or NULL. */
const MirageCompare *checksums_broken(const Checksums *checksums, const TaintLog *log,
                                      const Program *program);

/* From the log of a forced run, a patch that stores each computed sum that differs. Sums that
 * cover other sums take another round. Returns false if there is nothing to patch. */
bool checksums_patch(const Checksums *checksums, TaintLog *log, const Program *program, Rng *rng,
                     Patch *patch);

/* A sum that must come out as a constant has no field of its own. Finds `width` adjacent bytes that
 * it covers and that no other compare reads. */
bool checksums_spare_bytes(const TaintLog *log, const Program *program, const MirageCompare *sum,
                           size_t width, uint32_t *first);

/* Takes the last log of a repair. A site that keeps being left broken is dropped. */
void checksums_review(Checksums *checksums, const TaintLog *log, const Program *program);

#endif
