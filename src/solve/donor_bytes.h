/* MirageFuzz's Algorithm 3: takes the bytes that decide a condition out of a donor, and writes
 * them over those that decide it in an entry, wherever they lie there. */
#ifndef MIRAGE_SOLVE_DONOR_BYTES_H
#define MIRAGE_SOLVE_DONOR_BYTES_H

#include "solve/problem/patch.h"
#include "taintlog/compares.h"

typedef struct DonorBytes {
    struct {
        uint8_t bytes[MAX_ORIGINS];
        uint32_t count;
        bool contiguous;
    } sides[2];
    bool has_length; /* the donor's length is part of the condition */
    uint32_t length;
} DonorBytes;

/* Returns false if nothing of the donor decides the compare. */
bool donor_bytes_take(TaintLog *donor, const MirageCompare *compare, MirageSiteKind kind,
                      DonorBytes *taken);

#define DONOR_BYTES_MAX_PATCHES 3U

/* Writes the patches of the entry that are worth a run, and returns their number. The first one
 * moves no byte, so it can be merged with those of other conditions. */
size_t donor_bytes_place(const DonorBytes *taken, TaintLog *entry, const MirageCompare *compare,
                         MirageSiteKind kind, Patch *patches);

#endif
