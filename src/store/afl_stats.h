/* A campaign's figures in the files that AFL++'s afl-whatsup and afl-plot read. */
#ifndef MIRAGE_STORE_AFL_STATS_H
#define MIRAGE_STORE_AFL_STATS_H

#include "store/bugs/bug.h"
#include "store/status.h"

typedef struct AflStats AflStats;

/* `store` has been claimed, and must outlive the result. `program` gives the banner. AFL++
 * counts the bugs that `is_hang` accepts apart from crashes. */
AflStats *afl_stats_new(Store *store, const char *program, bool (*is_hang)(const Bug *bug));
void afl_stats_free(AflStats *stats);

/* Writes the files if they are due, or if the campaign has ended. */
bool afl_stats_update(AflStats *stats, const Status *status, const BugList *bugs, Error *error);

/* Copies what afl-whatsup reads to an instance's folder elsewhere, as far as it can. */
void afl_stats_copy(const Store *store, const char *folder);

#endif
