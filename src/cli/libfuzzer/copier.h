/* Carries inputs between libFuzzer's folders and the temporary folder of a campaign. */
#ifndef MIRAGE_CLI_LIBFUZZER_COPIER_H
#define MIRAGE_CLI_LIBFUZZER_COPIER_H

#include "base/map.h"
#include "cli/libfuzzer/job.h"
#include "store/store.h"

#include <time.h>

/* The first group is for all to use. */
typedef struct CorpusCopier {
    char *out, *seeds, *sync; /* for `mirage fuzz`; `sync` is NULL without reloading */
    Store *store;
    size_t seed_count, max_len;
    size_t entry_bytes; /* of the campaign's corpus */
    size_t seed_bytes;  /* of the seeds among that */
    size_t added;       /* entries that it has found */
    PathList oversized; /* files that the campaign cannot take whole, for the caller to run */
    bool must_stay;     /* set by the caller: the folder holds what could not be saved elsewhere */

    const LibFuzzerJob *job;
    char *folder;
    Map contents,
        names; /* by hash: the inputs that both sides have, and the files that were read */
    size_t reloaded;
    struct timespec first_changed;
} CorpusCopier;

/* Makes the folder, with all the seeds in it. The caller closes the copier either way. */
bool copier_open(CorpusCopier *copier, const LibFuzzerJob *job, Error *error);
void copier_close(CorpusCopier *copier);

/* Writes the campaign's new entries to the first folder. */
bool copier_save(CorpusCopier *copier, Error *error);

/* Offers the campaign what others have written to the first folder. */
bool copier_reload(CorpusCopier *copier, Error *error);

#endif
