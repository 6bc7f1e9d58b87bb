/* Where labels were lost, in uninstrumented code or through control flow, finds the bytes that
 * decide a site by changing them and watching its operands. */
#include "abi/module.h"
#include "base/clock.h"
#include "stages/search.h"

#define MAX_WATCHED 64U
#define MAX_OFFSETS 32U
#define CERTAIN_ATTEMPTS 1U
#define MAX_DRAWS 8U
/* Every reading costs a run of the taint variant, so a slow target gets fewer. */
#define MAX_SEARCH_RUNS 256U
#define SEARCH_NANOS (20 * NANOS_PER_MILLI)
#define DESCENT_NANOS (60 * NANOS_PER_MILLI)

/* One evaluation of a frontier site that has no label. */
typedef struct Watched {
    uint32_t site, occurrence;
    Reading reading;
    uint32_t offsets[MAX_OFFSETS];
    size_t offset_count;
} Watched;

typedef struct Inference {
    Search *search;
    Bytes input;
    Buffer changed;
    Watched watched[MAX_WATCHED];
    uint32_t sites[MAX_WATCHED];
    size_t count;
    const Watched *solving;
    unsigned runs;
    uint64_t deadline;
} Inference;

static bool run_watched(Inference *inference, Bytes input, bool operands_only) {
    Runner *runner = &inference->search->runner;
    runner_control(runner, inference->sites, inference->count, MIRAGE_LOG_ALWAYS, true);
    bool ran = search_taint(inference->search, input, operands_only);
    runner_control(runner, inference->sites, inference->count, MIRAGE_LOG_ALWAYS, false);
    inference->runs++;
    return ran;
}

static void choose_sites(Inference *inference, const Entry *entry) {
    Search *search = inference->search;
    const Program *program = &search->runner.program;
    Trace trace = corpus_trace(search->runner.corpus, entry);
    size_t start = rng_below(&search->rng, trace.size);
    for (size_t i = 0; i < trace.size && inference->count < MAX_WATCHED; i++) {
        uint32_t site =
            program->counters.items[hit_counter(trace.hits[(start + i) % trace.size])].site;
        if (site != NO_SITE && program->sites.items[site].bits != 1 &&
            (!inference->count || inference->sites[inference->count - 1] != site) &&
            coverage_on_frontier(search->runner.coverage, site) &&
            search_attempt(search, search_key(STAGE_INFER, site), CERTAIN_ATTEMPTS))
            inference->sites[inference->count++] = site;
    }
}

/* Keeps the sites whose first evaluation has no label. */
static void keep_unlabelled(Inference *inference) {
    Search *search = inference->search;
    size_t kept = 0;
    for (size_t n = 0; n < inference->count; n++)
        for (size_t i = 0; i < search->log.compares.count; i++) {
            const MirageCompare *compare = &search->log.compares.items[i];
            const Site *site = &search->runner.program.sites.items[compare->site];
            if (compare->site != inference->sites[n])
                continue;
            if (!compare_labelled(&search->log, compare, site)) {
                inference->sites[kept] = compare->site;
                inference->watched[kept] =
                    (Watched){.site = compare->site, .occurrence = compare->occurrence};
                reading_take(&inference->watched[kept++].reading, &search->log, compare, site);
            }
            break;
        }
    inference->count = kept;
}

static bool has_time(const Inference *inference) {
    const Runner *runner = &inference->search->runner;
    return runner_can_run(runner) && runner_now(runner) < inference->deadline;
}

/* Changes a span, and halves it for as long as that disturbs one of the sites in `suspects`. */
static void narrow(Inference *inference, size_t first, size_t size, uint64_t suspects) {
    if (!size || !has_time(inference) || inference->runs >= MAX_SEARCH_RUNS)
        return;
    buffer_assign(&inference->changed, inference->input);
    /* A small change leaves digits digits and letters letters; an uneven one cannot cancel out. */
    for (size_t i = first; i < first + size; i++)
        inference->changed.data[i] ^= size > 1 && i % 3 == 0 ? 3 : 1;
    if (!run_watched(inference, buffer_bytes(&inference->changed), true))
        return;
    uint64_t disturbed = 0;
    for (size_t n = 0; n < inference->count; n++) {
        Watched *watched = &inference->watched[n];
        Reading reading;
        if (!(suspects >> n & 1))
            continue;
        bool reached = search_read(inference->search, watched->site, watched->occurrence, &reading);
        if (reached && !reading_sides_changed(&reading, &watched->reading))
            continue;
        disturbed |= UINT64_C(1) << n;
        if (reached && size == 1 && watched->offset_count < MAX_OFFSETS)
            watched->offsets[watched->offset_count++] = (uint32_t)first;
    }
    if (disturbed && size > 1) {
        narrow(inference, first, size / 2, disturbed);
        narrow(inference, first + size / 2, size - size / 2, disturbed);
    }
}

static Sight observe(void *context, Bytes input, Reading *reading) {
    Inference *inference = context;
    if (!has_time(inference) || !run_watched(inference, input, true))
        return SIGHT_SPENT;
    const Watched *watched = inference->solving;
    return search_read(inference->search, watched->site, watched->occurrence, reading)
               ? SIGHT_READ
               : SIGHT_MISSED;
}

static void solve(Inference *inference, const Watched *watched, TaintSummary *insight) {
    Search *search = inference->search;
    HotCompare target = {watched->site, (uint32_t)MIN(watched->offset_count, TARGET_OFFSETS), {0}};
    for (uint32_t i = 0; i < target.offset_count; i++)
        target.offsets[i] = watched->offsets[i];
    taint_summary_add_target(insight, &target, &search->rng);

    inference->solving = watched;
    Site site = search->runner.program.sites.items[watched->site];
    for (uint32_t outcome = 0; outcome < site.outcomes && has_time(inference); outcome++) {
        if (!coverage_is_open(search->runner.coverage, site.counter + outcome))
            continue;
        Descent descent = {&site,   outcome,  watched->offsets, watched->offset_count,
                           observe, inference};
        buffer_assign(&inference->changed, inference->input);
        descent_solve(&descent, &inference->changed);
        runner_propose(&search->runner, buffer_bytes(&inference->changed));
    }
}

static void infer(Search *search, const Entry *entry, TaintSummary *insight) {
    Runner *runner = &search->runner;
    Inference *inference = memory_new(1, sizeof *inference);
    inference->search = search;
    inference->input = entry->input;
    choose_sites(inference, entry);
    if (inference->count && run_watched(inference, entry->input, false)) {
        keep_unlabelled(inference);
        inference->deadline = runner_now(runner) + SEARCH_NANOS;
        if (inference->count)
            narrow(inference, 0, entry->input.size, UINT64_MAX);
        inference->deadline = runner_now(runner) + DESCENT_NANOS;
        for (size_t n = 0; n < inference->count; n++)
            if (inference->watched[n].offset_count)
                solve(inference, &inference->watched[n], insight);
    }
    buffer_free(&inference->changed);
    free(inference);
}

bool infer_stage(Search *search) {
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        const Entry *entry = search_pick(search);
        TaintSummary *insight = search_notes(search, entry)->insight;
        if (insight) {

            infer(search, entry, insight);
            return true;
        }
    }
    return false;
}
