/* Runs a list of files through a target, and finds few of them that have the coverage of all. */
#ifndef MIRAGE_CORPUS_MINIMISE_CORPUS_H
#define MIRAGE_CORPUS_MINIMISE_CORPUS_H

#include "base/file.h"
#include "executor/executor.h"

typedef enum Fate {
    FATE_SPARE,
    FATE_KEPT,
    FATE_REJECTED, /* by the harness */
    FATE_CRASH,
    FATE_TIMEOUT,
    FATE_OUT_OF_MEMORY,
    FATE_TOO_LARGE
} Fate;

/* Starts as `{0}`. */
typedef struct CorpusResult {
    Fate *fates; /* one for each file; its owner frees them */
    size_t kept, counters, features;
    uint64_t bytes, bytes_kept;
} CorpusResult;

typedef void CorpusProgress(void *context, size_t done, size_t total);

/* The coverage of a run that fails counts for nothing, as in a campaign. */
bool minimise_corpus(const ExecutorOptions *options, const PathList *files,
                     CorpusProgress *progress, void *context, CorpusResult *result, Error *error);

#endif
