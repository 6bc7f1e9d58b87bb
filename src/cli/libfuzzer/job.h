/* What libFuzzer's command line asks for, and the ways to run its harness. */
#ifndef MIRAGE_CLI_LIBFUZZER_JOB_H
#define MIRAGE_CLI_LIBFUZZER_JOB_H

#include "abi/libfuzzer.h"
#include "base/file.h"
#include "executor/executor.h"

#include <sys/types.h>

typedef struct LibFuzzerJob {
    LibFuzzerFlags flags;
    PathList command;  /* that starts the harness; ends with NULL */
    PathList paths;    /* the arguments that are no flags */
    PathList writable; /* of -allow_write */
    /* Only what the user gave: -fork goes on after some failures unasked, but they still count. */
    LibFuzzerFlags asked;
} LibFuzzerJob;

/* The harness, with the limits of the flags. */
ExecutorOptions job_executor(const LibFuzzerJob *job);

/* Runs a command of `mirage` in a child process, whose standard output is thrown away. `words` are
 * its own options. Those of `job_executor` are added, and all are freed. */
pid_t job_spawn(const LibFuzzerJob *job, const char *command, PathList *words, Error *error);

/* To standard error, as text. */
void job_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
