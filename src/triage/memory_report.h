/* Puts what the memory checks have found into words. */
#ifndef MIRAGE_TRIAGE_MEMORY_REPORT_H
#define MIRAGE_TRIAGE_MEMORY_REPORT_H

#include "diagnosis/symboliser.h"
#include "store/bugs/bug.h"

/* Sets `memory_error`, `allocated` and `freed`, if the run shows such an error. A stack variable
 * counts as allocated at its declaration. */
void memory_report_fill(BugDetails *details, const FreshRun *run, Symboliser *symboliser);

#endif
