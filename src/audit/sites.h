/* Counts the sites in the table of a binary that mirage-cc has built. */
#ifndef MIRAGE_AUDIT_SITES_H
#define MIRAGE_AUDIT_SITES_H

#include "elf/image.h"

typedef struct SiteCounts {
    size_t sites, hoisted;
} SiteCounts;

bool sites_count(const Image *image, SiteCounts *counts, Error *error);

#endif
