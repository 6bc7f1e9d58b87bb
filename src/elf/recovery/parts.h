/* Finds where functions lie, decodes them, and joins cold parts to their functions. */
#ifndef MIRAGE_ELF_RECOVERY_PARTS_H
#define MIRAGE_ELF_RECOVERY_PARTS_H

#include "elf/references.h"

/* Adds a function of one part for each FDE, and for each symbol of a function that has none. */
bool parts_find(Code *code, bool (*unwanted)(const char *name), Error *error);

void parts_join_cold(Code *code, const ReferenceList *references);

#endif
