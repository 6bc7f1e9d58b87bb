/* Finds the instructions that serve one probe and nothing else. */
#ifndef MIRAGE_AUDIT_REMOVAL_H
#define MIRAGE_AUDIT_REMOVAL_H

#include "audit/probes.h"

/* Sets the parts of each probe. */
void removal_find(const Function *function, ProbeList *probes);

#endif
