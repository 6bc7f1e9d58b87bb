/* Recognises the sites that compare a stored sum with a computed one. */
#ifndef MIRAGE_SOLVE_CHECKSUMS_H
#define MIRAGE_SOLVE_CHECKSUMS_H

#include "solve/compares.h"

typedef struct Checksums Checksums;

Checksums *checksums_new(void);
void checksums_free(Checksums *checksums);

/* Weighs the evidence of one log. Returns whether the run passed a checksum. */
bool checksums_observe(Checksums *checksums, TaintLog *log, const Program *program);

bool checksums_has(const Checksums *checksums, uint32_t site);
/* Valid until the next change. */
const uint32_t *checksums_sites(const Checksums *checksums, size_t *count);

/* From the log of a forced run, a patch that stores each computed sum that differs. Sums that
 * cover other sums take another round. Returns false if there is nothing to patch. */
bool checksums_patch(const Checksums *checksums, TaintLog *log, const Program *program, Rng *rng,
                     Patch *patch);

/* Takes the last log of a repair. A site that keeps being left broken is no checksum, and is
 * dropped. */
void checksums_review(Checksums *checksums, const TaintLog *log, const Program *program);

#endif
