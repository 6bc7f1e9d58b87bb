/* Measures the executor alone: runs a corpus many times, with nothing new left to report. */
#include "abi/bucket.h"
#include "base/clock.h"
#include "base/file.h"
#include "executor/batcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TIMEOUT_MS 1000U
#define MEMORY_MB 2048U

typedef LIST(Buffer) Inputs;

static bool load(const char *folder, Inputs *inputs, Error *error) {
    PathList paths = {0};
    bool ok = file_find(folder, &paths, error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        LIST_ADD(inputs, (Buffer){0});
        ok = file_read(paths.items[i], MIRAGE_MAX_INPUT, &inputs->items[i], error);
        if (ok && inputs->items[i].size > MIRAGE_MAX_INPUT)
            ok = error_set(error, "%s is over %u bytes", paths.items[i], MIRAGE_MAX_INPUT);
    }
    path_list_free(&paths);
    return ok && (inputs->count || error_set(error, "%s holds no input", folder));
}

static bool learn(void *executor, const Run *runs, const size_t *tags, size_t count, Error *error) {
    (void)tags, (void)error;
    uint8_t *known = executor_known(executor);
    for (const Run *run = runs; run < runs + count; run++)
        for (size_t i = 0; i < run->trace_size; i++)
            known[hit_counter(run->trace[i])] |= mirage_bucket(hit_count(run->trace[i]));
    return true;
}

static bool replay(Executor *executor, const Inputs *inputs, uint64_t rounds, Error *error) {
    Batcher batcher = {executor, MIRAGE_SOURCE, .handle = learn, .context = executor};
    for (uint64_t i = 0; i < rounds * inputs->count; i++)
        if (!batcher_add(&batcher, buffer_bytes(&inputs->items[i % inputs->count]), 0, error))
            return false;
    return batcher_flush(&batcher, error);
}

static bool measure(Executor *executor, const Inputs *inputs, uint64_t rounds, Error *error) {
    if (!replay(executor, inputs, 1, error))
        return false;
    uint64_t start = clock_nanos();
    if (!replay(executor, inputs, rounds, error))
        return false;
    printf("{\"runs\": %" PRIu64 ", \"seconds\": %.6f, \"executor\": \"%s\"}\n",
           rounds * inputs->count, (double)(clock_nanos() - start) / NANOS_PER_SECOND,
           executor_kind(executor));
    if (executor_fallback_reason(executor))
        fprintf(stderr, "replay: not on snapshot: %s\n", executor_fallback_reason(executor));
    return true;
}

int main(int argc, char **argv) {
    bool without_checks = argc > 1 && strcmp(argv[1], "--without-checks") == 0;
    argc -= without_checks;
    argv += without_checks;
    char *end = NULL;
    uint64_t rounds = argc < 4 ? 0 : strtoull(argv[1], &end, 10);
    if (rounds == 0 || *end) {
        fprintf(stderr, "usage: replay [--without-checks] ROUNDS CORPUS_DIR TARGET [ARG...]\n");
        return 2;
    }
    ExecutorOptions options = {.argv = argv + 3,
                               .max_input = MIRAGE_MAX_INPUT,
                               .timeout_ms = TIMEOUT_MS,
                               .memory_mb = MEMORY_MB,
                               .without_checks = without_checks};
    Error error = {0};
    Inputs inputs = {0};
    Executor *executor = load(argv[2], &inputs, &error) ? executor_start(&options, &error) : NULL;
    bool ok = executor && measure(executor, &inputs, rounds, &error);
    executor_stop(executor);
    for (size_t i = 0; i < inputs.count; i++)
        buffer_free(&inputs.items[i]);
    free(inputs.items);
    if (!ok)
        fprintf(stderr, "replay: %s\n", error.message);
    return ok ? 0 : 2;
}
