/* Writes what people read about a bug. */
#ifndef MIRAGE_TRIAGE_BUG_REPORT_H
#define MIRAGE_TRIAGE_BUG_REPORT_H

#include "diagnosis/binary.h"
#include "diagnosis/diagnosis.h"

/* Sets the command and the report of `details`, which has its inputs and its stack. `diagnosis` is
 * that of the stack. */
void bug_report_fill(BugDetails *details, const Bug *bug, const Diagnosis *diagnosis,
                     const FreshRun *run, const Binary *binary, const char *input_path);

#endif
