/* Finds the variable that points to the map, in the fuzzers that descend from AFL. */
#ifndef MIRAGE_AUDIT_AREA_H
#define MIRAGE_AUDIT_AREA_H

#include "elf/code.h"

/* Whether the file may hold such a fuzzer's runtime, with or without symbols. */
bool area_may_have_runtime(const Image *image);

/* This and the next return the variable's address, or 0. */
uint64_t area_by_name(const Image *image);

/* For a stripped program, if it holds such a fuzzer's runtime. */
uint64_t area_by_use(const Code *code);

#endif
