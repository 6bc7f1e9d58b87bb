#include "search/trim.h"

/* Halving stops at chunks of this part of the input, and at this many runs. */
#define FINEST_PART 32U
#define MAX_RUNS 64U
/* A format with offsets loses no chunk but its tail: this many failures in a row show that. */
#define MAX_FAILURES 16U

typedef struct Trimming {
    Runner *runner;
    const Entry *entry;
    Buffer input, shorter;
    LIST(Hit) hits; /* of `input`, once it differs from the entry's */
    uint64_t nanos;
} Trimming;

/* Returns the run of one input, with its trace, or NULL. */
static const Run *run_one(Runner *runner, Bytes input) {
    runner_add(runner, input);
    BatchResult batch = runner_run(runner, REPORT_TRACES);
    return batch.count && batch.runs[0].status == RUN_OK ? &batch.runs[0] : NULL;
}

static bool try_shorter(void *context, Bytes shorter) {
    Trimming *trimming = context;
    Runner *runner = trimming->runner;
    const Run *run = run_one(runner, shorter);
    if (!run)
        return false;
    Trace trace = runner_trace(runner, run);
    if (!trace.size || !corpus_can_replace(runner_corpus(runner), trimming->entry, trace))
        return false;
    buffer_assign(&trimming->input, shorter);
    trimming->hits.count = 0;
    for (size_t i = 0; i < trace.size; i++)
        LIST_ADD(&trimming->hits, trace.hits[i]);
    trimming->nanos = runner_cost(runner, run);
    return true;
}

static bool try_without(Trimming *trimming, size_t offset, size_t size) {
    buffer_assign(&trimming->shorter, buffer_bytes(&trimming->input));
    buffer_replace(&trimming->shorter, offset, size, (Bytes){0});
    return try_shorter(trimming, buffer_bytes(&trimming->shorter));
}

/* From the end, where a cut disturbs the least. */
static void trim(Trimming *trimming) {
    unsigned runs = 0;
    unsigned failures = 0;
    for (size_t size = trimming->input.size / 2; size && size >= trimming->input.size / FINEST_PART;
         size /= 2)
        for (size_t end = trimming->input.size; end >= size && size < trimming->input.size;
             end -= size) {
            if (runs++ == MAX_RUNS || failures == MAX_FAILURES || !trimming->entry->favoured_for)
                return;
            failures = try_without(trimming, end - size, size) ? 0 : failures + 1;
        }
}

/* The output folder keeps the entry as it was found. The short one is made again on resuming. */
Entry *trim_entry(Runner *runner, CustomMutators *custom, Entry *entry) {
    runner_use(runner, (RunPlan){.account = "trim"});
    entry->trimmed = true;
    Trimming trimming = {.runner = runner, .entry = entry};
    buffer_assign(&trimming.input, entry->input);

    if (!custom_mutators_trim(custom, entry->input, try_shorter, &trimming))
        trim(&trimming);
    if (trimming.hits.count) {
        bool studied = entry->studied;
        uint32_t slow_ms = entry->slow_ms;
        entry = corpus_add_copy(runner_corpus(runner), buffer_bytes(&trimming.input),
                                (Trace){trimming.hits.items, trimming.hits.count}, trimming.nanos);
        entry->trimmed = true;
        entry->studied = studied;
        entry->slow_ms = slow_ms;
    }
    buffer_free(&trimming.input);
    buffer_free(&trimming.shorter);
    free(trimming.hits.items);
    return entry;
}
