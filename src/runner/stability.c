#include "runner/stability.h"

#include "corpus/packing.h"

/* Most targets are deterministic, so after the first entries only a sample is looked at. Each
 * discovery brings back the looks at all. */
#define FIRST_LOOKS 4U
#define LOOKS_AFTER_DISCOVERY 16U
#define SAMPLE_ONE_IN 64U

/* Returns false if the run did not end well. */
static bool trace_of(Runner *runner, Bytes input, HitList *hits) {
    runner_add(runner, input);
    BatchResult batch = runner_run(runner, REPORT_TRACES);
    if (!batch.count || batch.runs[0].status != RUN_OK)
        return false;
    Trace trace = runner_trace(runner, &batch.runs[0]);
    for (size_t i = 0; i < trace.size; i++)
        LIST_ADD(hits, trace.hits[i]);
    return trace.size;
}

/* Two new runs are compared, and not the first one: that may have set up what a harness keeps. */
static bool shows_instability(Runner *runner, Bytes input) {
    HitList first = {0}, second = {0};
    size_t before = coverage_unstable_count(runner_coverage(runner));
    if (trace_of(runner, input, &first) && trace_of(runner, input, &second))
        coverage_compare(runner_coverage(runner), (Trace){first.items, first.count},
                         (Trace){second.items, second.count});
    free(first.items);
    free(second.items);
    return coverage_unstable_count(runner_coverage(runner)) > before;
}

void stability_check(Stability *stability, Runner *runner) {
    for (size_t end = corpus_size(runner_corpus(runner)); stability->seen < end;
         stability->seen++) {
        if (stability->seen >= FIRST_LOOKS && !stability->looks && stability->seen % SAMPLE_ONE_IN)
            continue;
        stability->looks -= stability->looks > 0;
        runner_use(runner, (RunPlan){.account = SEEDS_ACCOUNT});
        if (shows_instability(runner, corpus_entry(runner_corpus(runner), stability->seen)->input))
            stability->looks = LOOKS_AFTER_DISCOVERY;
    }
}
