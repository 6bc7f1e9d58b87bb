/* The folder in which a target runs, in memory where the system has a place for that. */
#ifndef MIRAGE_EXECUTOR_SCRATCH_H
#define MIRAGE_EXECUTOR_SCRATCH_H

#include "base/error.h"

typedef struct Scratch {
    char *path; /* absolute; NULL if there is no folder */
    int lock;   /* held for as long as the folder is in use */
} Scratch;

bool scratch_make(Scratch *scratch, Error *error);

/* Removes the folder with all that is in it. Does nothing to a `{0}`. */
void scratch_remove(Scratch *scratch);

/* Removes this user's folders that killed fuzzers left behind. */
void scratch_sweep(void);

#endif
