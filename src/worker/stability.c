#include "worker/stability.h"

#include "corpus/packing.h"

/* Most targets are deterministic, so after the first entries only a sample is looked at. Each
 * discovery brings back the looks at all. */
#define FIRST_LOOKS 4U
#define LOOKS_AFTER_DISCOVERY 16U
#define SAMPLE_ONE_IN 64U

/* Returns false if the run did not end well. */
static bool trace_of(Trials *trials, Bytes input, HitList *hits) {
    trials_add(trials, input);
    Batch batch = trials_run(trials, REPORT_TRACES);
    if (!batch.count || batch.runs[0].status != RUN_OK)
        return false;
    Trace trace = trials_trace(trials, &batch.runs[0]);
    for (size_t i = 0; i < trace.size; i++)
        LIST_ADD(hits, trace.hits[i]);
    return trace.size;
}

/* Two new runs are compared, and not the first one: that may have set up what a harness keeps. */
static bool shows_instability(Trials *trials, Bytes input) {
    HitList first = {0}, second = {0};
    size_t before = coverage_unstable_count(trials->coverage);
    if (trace_of(trials, input, &first) && trace_of(trials, input, &second))
        coverage_compare(trials->coverage, (Trace){first.items, first.count},
                         (Trace){second.items, second.count});
    free(first.items);
    free(second.items);
    return coverage_unstable_count(trials->coverage) > before;
}

void stability_check(Stability *stability, Trials *trials) {
    for (size_t end = corpus_size(trials->corpus); stability->seen < end; stability->seen++) {
        if (stability->seen >= FIRST_LOOKS && !stability->looks && stability->seen % SAMPLE_ONE_IN)
            continue;
        stability->looks -= stability->looks > 0;
        trials_switch(trials, STAGE_SEEDS, LANE_SOURCE);
        if (shows_instability(trials, corpus_entry(trials->corpus, stability->seen)->input))
            stability->looks = LOOKS_AFTER_DISCOVERY;
    }
}
