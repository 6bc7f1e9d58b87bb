/* Saves failing inputs as libFuzzer's artifacts, and reports them in its words. */
#ifndef MIRAGE_CLI_LIBFUZZER_ARTIFACT_H
#define MIRAGE_CLI_LIBFUZZER_ARTIFACT_H

#include "base/map.h"
#include "cli/libfuzzer/job.h"
#include "diagnosis/kinds.h"
#include "store/bugs/bug.h"

/* Where an artifact goes, whose name starts with `word`. The caller frees it. */
char *artifact_path(const LibFuzzerJob *job, const char *word, Bytes input);

/* Saves a failing input, and says so in the words that scripts look for. */
bool artifact_save(const LibFuzzerJob *job, ArtifactKind kind, Bytes input, Error *error);

/* Reports a bug of the campaign in `store`, and saves its artifact. Returns the exit status. */
int artifact_report(const LibFuzzerJob *job, const Store *store, const Bug *bug, Error *error);

/* Has the harness run a whole file by itself. If that fails, saves an artifact and returns the exit
 * status, and otherwise 0. */
int artifact_try_file(const LibFuzzerJob *job, const char *path, Error *error);

/* Saves, without a report, the inputs of `store`'s bugs and of findings that it has yet to confirm.
 * Passes over the bugs whose IDs have their hashes in `reported`. Sets `count`. */
bool artifact_save_rest(const LibFuzzerJob *job, const Store *store, const Map *reported,
                        size_t *count, Error *error);

ArtifactKind artifact_kind_of_status(const LibFuzzerJob *job, int status);

#endif
