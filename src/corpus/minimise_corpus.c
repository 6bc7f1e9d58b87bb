#include "corpus/minimise_corpus.h"

#include "corpus/cover.h"
#include "corpus/packing.h"
#include "executor/batcher.h"

/* Small enough for a steady display when runs are slow. */
#define BATCH_FILES 64U

typedef struct Still {
    HitList hits;
    Cover *cover;
    Fate *fates;
    LIST(size_t) files, sizes; /* of the cover's traces */
} Still;

/* Hit counts in four classes: 1, 2-3, 4-15 and more. A campaign's eight would keep far more files.
 */
static Trace coarsen(Still *still, const Run *run) {
    LIST_RESERVE(&still->hits, run->trace_size);
    for (size_t i = 0; i < run->trace_size; i++) {
        uint32_t count = hit_count(run->trace[i]);
        uint32_t class = count < 4 ? MIN(count, 2) : count < 16 ? 4 : 16;
        still->hits.items[i] = hit_counter(run->trace[i]) << 8 | class;
    }
    return (Trace){still->hits.items, run->trace_size};
}

static bool add_results(void *context, const Run *runs, const size_t *files, size_t count,
                        Error *error) {
    static const Fate fates[] = {[RUN_OK] = FATE_SPARE,
                                 [RUN_REJECTED] = FATE_REJECTED,
                                 [RUN_CRASH] = FATE_CRASH,
                                 [RUN_TIMEOUT] = FATE_TIMEOUT,
                                 [RUN_OUT_OF_MEMORY] = FATE_OUT_OF_MEMORY};
    (void)error;
    Still *still = context;
    for (size_t i = 0; i < count; i++) {
        still->fates[files[i]] = fates[runs[i].status];
        if (runs[i].status != RUN_OK)
            continue;
        cover_add(still->cover, coarsen(still, &runs[i]), runs[i].input.size);
        LIST_ADD(&still->files, files[i]);
        LIST_ADD(&still->sizes, runs[i].input.size);
    }
    return true;
}

static void choose(const Still *still, CorpusResult *result) {
    bool *chosen = memory_new(still->files.count, sizeof *chosen);
    result->kept = cover_choose(still->cover, chosen);
    result->counters = cover_counter_count(still->cover);
    result->features = cover_feature_count(still->cover);
    for (size_t i = 0; i < still->files.count; i++) {
        if (chosen[i]) {
            result->fates[still->files.items[i]] = FATE_KEPT;
            result->bytes_kept += still->sizes.items[i];
        }
    }
    free(chosen);
}

bool minimise_corpus(const ExecutorOptions *options, const PathList *files,
                     DistilProgress *progress, void *context, CorpusResult *result, Error *error) {
    result->fates = memory_new(files->count, sizeof(Fate));
    Still still = {.cover = cover_new(), .fates = result->fates};
    Executor *executor = executor_start(options, error);
    Batcher batcher = {executor,    MIRAGE_SOURCE, REPORT_TRACES,
                       BATCH_FILES, add_results,   .context = &still};
    Buffer input = {0};
    bool ok = executor != NULL;
    for (size_t i = 0; ok && i < files->count; i++) {
        progress(context, i, files->count);
        ok = file_read(files->items[i], options->max_input, &input, error);
        if (input.size > options->max_input) {
            result->fates[i] = FATE_TOO_LARGE;
        } else if (ok) {
            result->bytes += input.size;
            ok = batcher_add(&batcher, buffer_bytes(&input), i, error);
        }
    }
    ok = ok && batcher_flush(&batcher, error);
    executor_stop(executor);
    if (ok)
        choose(&still, result);
    progress(context, files->count, files->count);
    buffer_free(&input);
    free(still.hits.items);
    free(still.files.items);
    free(still.sizes.items);
    cover_free(still.cover);
    return ok;
}
