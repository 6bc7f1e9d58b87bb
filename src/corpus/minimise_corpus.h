/* Runs a list of files through a target, and finds few of them that have the coverage of all. */
#ifndef MIRAGE_CORPUS_MINIMISE_CORPUS_H
#define MIRAGE_CORPUS_MINIMISE_CORPUS_H

#include "base/file.h"
#include "executor/executor.h"

typedef enum FileResult {
    FILE_RESULT_SPARE,
    FILE_RESULT_KEPT,
    FILE_RESULT_REJECTED, /* by the harness */
    FILE_RESULT_CRASH,
    FILE_RESULT_TIMEOUT,
    FILE_RESULT_OUT_OF_MEMORY,
    FILE_RESULT_TOO_LARGE
} FileResult;

/* Starts as `{0}`. */
typedef struct CorpusResult {
    FileResult *file_results; /* one for each file; its owner frees them */
    size_t kept, counters, features;
    uint64_t bytes, bytes_kept;
} CorpusResult;

typedef void CorpusProgress(void *context, size_t done, size_t total);

/* The coverage of a run that fails counts for nothing, as in a campaign. */
bool minimise_corpus(const ExecutorOptions *options, const PathList *files,
                     CorpusProgress *progress, void *context, CorpusResult *result, Error *error);

#endif
