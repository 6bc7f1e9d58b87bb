/* The folder in which a target runs, in memory where the system has a place for that. */
#ifndef MIRAGE_EXECUTOR_SCRATCH_H
#define MIRAGE_EXECUTOR_SCRATCH_H

#include "base/error.h"

#include <stdint.h>

typedef struct Scratch {
    char *path; /* absolute; NULL if there is no folder */
    int lock;   /* held for as long as the folder is in use */
} Scratch;

bool scratch_make(Scratch *scratch, Error *error);

/* Removes the folder with all that is in it. Does nothing to a `{0}`. */
void scratch_remove(Scratch *scratch);

/* Removes the entries that `keeps`, which may be NULL, does not want. */
void scratch_clear(const Scratch *scratch, bool (*keeps)(const char *name, const void *context),
                   const void *context);

/* The bytes that its files take, each counted as at least a page. Stops counting past `limit`, and
 * 32 folders down. */
uint64_t scratch_usage(const Scratch *scratch, uint64_t limit);

/* The bytes that its disk has free. */
uint64_t scratch_room(const Scratch *scratch);

/* Whether a real path lies in any scratch folder. */
bool scratch_holds(const char *path);

/* Removes this user's folders that killed fuzzers left behind. */
void scratch_sweep(void);

#endif
