/* Writes what people read about a bug: its report, and the command that reproduces it. */
#ifndef MIRAGE_TRIAGE_WRITEUP_H
#define MIRAGE_TRIAGE_WRITEUP_H

#include "executor/fresh.h"
#include "store/bug.h"
#include "triage/binary.h"

/* Sets the command and the report of `details`, which has its stack. */
void writeup_fill(BugDetails *details, const Bug *bug, const FreshRun *run, const Binary *binary,
                  const char *input_path);

#endif
