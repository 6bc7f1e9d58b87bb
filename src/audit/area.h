/* Finds the variable that points to the map, in the fuzzers that descend from AFL. Both functions
 * return its address, or 0. */
#ifndef MIRAGE_AUDIT_AREA_H
#define MIRAGE_AUDIT_AREA_H

#include "elf/code.h"

uint64_t area_by_name(const Image *image);

/* For a stripped program, if it holds such a fuzzer's runtime. */
uint64_t area_by_use(const Code *code);

#endif
