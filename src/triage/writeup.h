/* Writes the text of a bug's report.txt. */
#ifndef MIRAGE_TRIAGE_WRITEUP_H
#define MIRAGE_TRIAGE_WRITEUP_H

#include "store/bug.h"
#include "triage/stack.h"

/* How a bug was confirmed, and how a user can do the same. */
typedef struct Trial {
    const ExecutorOptions *options;
    bool harness;
    const char *folder; /* the command's working folder */
    const char *input_path;
} Trial;

void writeup_add(Buffer *report, const Bug *bug, const FreshRun *run, const Stack *stack,
                 const Trial *trial);

#endif
