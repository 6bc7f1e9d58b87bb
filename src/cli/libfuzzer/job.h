/* What the parts of the engine share. */
#ifndef MIRAGE_CLI_LIBFUZZER_JOB_H
#define MIRAGE_CLI_LIBFUZZER_JOB_H

#include "abi/libfuzzer.h"
#include "base/map.h"
#include "cli/commands.h"
#include "executor/executor.h"
#include "store/bug.h"

#include <sys/types.h>

typedef struct LibFuzzerJob {
    LibFuzzerFlags flags;
    PathList command;  /* that starts the harness; ends with NULL */
    PathList paths;    /* the arguments that are no flags */
    PathList writable; /* of -allow_write */
    /* Only what the user gave: -fork goes on after some failures unasked, but they still count. */
    LibFuzzerFlags asked;
} LibFuzzerJob;

/* Each returns the exit status, and may set the error beside it. */
int job_fuzz(const LibFuzzerJob *job, Error *error);
int job_merge(const LibFuzzerJob *job, Error *error);
int job_minimise(const LibFuzzerJob *job, Error *error);

/* The harness, with the limits of the flags. */
ExecutorOptions job_executor(const LibFuzzerJob *job);

/* Runs a command of `mirage` in a child process, whose standard output is thrown away. `words` are
 * its own options. Those of `job_executor` are added, and all are freed. */
pid_t job_spawn(const LibFuzzerJob *job, CommandSet command, PathList *words, Error *error);

/* To standard error, as text. */
void job_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* libFuzzer's name for an input: its SHA-1. */
typedef struct UnitName {
    char text[41];
} UnitName;

UnitName unit_name(Bytes input);

/* Writes an input into a corpus's folder under that name. */
bool unit_save(const char *folder, Bytes input, Error *error);

/* Adds `path` if it is not a folder, or else the files that libFuzzer would find below it. */
bool unit_find(const char *path, PathList *files, Error *error);

/* Whether a file has more than `limit` bytes, although the user has not asked to cut inputs. */
bool unit_is_oversized(const LibFuzzerJob *job, const char *path, size_t limit);

#define UNIT_ANY_SIZE (SIZE_MAX / 2)

/* Reads at most `limit` bytes. */
bool unit_read(const char *path, size_t limit, Buffer *input, Error *error);

/* Makes an input what the harness saw, which differs with -only_ascii. */
void unit_convert(const LibFuzzerJob *job, Buffer *input);

/* Where an artifact goes, whose name starts with `kind`. The caller frees it. */
char *artifact_path(const LibFuzzerJob *job, const char *kind, Bytes input);

/* Saves a failing input, and says so in the words that scripts look for. */
bool artifact_save(const LibFuzzerJob *job, const char *kind, Bytes input, Error *error);

/* Reports a bug of the campaign in `store`, and saves its artifact. Returns the exit status. */
int artifact_report(const LibFuzzerJob *job, const Store *store, const Bug *bug, Error *error);

/* Has the harness run a whole file by itself. If that fails, saves an artifact and returns the exit
 * status, and otherwise 0. */
int artifact_try_file(const LibFuzzerJob *job, const char *path, Error *error);

/* Saves, without a report, the inputs of `store`'s bugs and of findings that it has yet to confirm.
 * Passes over the bugs whose IDs have their hashes in `reported`. Sets `count`. */
bool artifact_save_rest(const LibFuzzerJob *job, const Store *store, const Map *reported,
                        size_t *count, Error *error);

/* "crash", "leak", "timeout" or "oom". */
const char *artifact_kind(const Bug *bug);
const char *artifact_kind_of_status(const LibFuzzerJob *job, int status);

#endif
