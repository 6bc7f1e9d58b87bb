/* Where labels were lost, in uninstrumented code or through control flow, finds the bytes that
 * decide a site by changing them and watching its operands. */
#include "base/clock.h"
#include "search/notes.h"
#include "search/pick.h"
#include "solve/descent.h"
#include "stages/stage.h"

#define MAX_WATCHED 64U
#define MAX_OFFSETS 32U
#define CERTAIN_ATTEMPTS 1U
#define MAX_DRAWS 8U
/* Every reading costs a run of the taint variant, so a slow target gets fewer. */
#define MAX_SEARCH_RUNS 256U
#define SEARCH_NANOS (20 * NANOS_PER_MILLI)
#define DESCENT_NANOS (60 * NANOS_PER_MILLI)

typedef struct InferStage {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    Rng *rng;
    Picker *picker;
    Notes *notes;
    Attempts attempts;
} InferStage;

/* One evaluation of a frontier site that has no label. */
typedef struct Watched {
    uint32_t site, occurrence;
    Reading reading;
    uint32_t offsets[MAX_OFFSETS];
    size_t offset_count;
} Watched;

typedef struct Inference {
    InferStage *stage;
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
    RunPlan plan = {.control = MIRAGE_LOG_ALWAYS,
                    .sites = inference->sites,
                    .site_count = inference->count,
                    .operands_only = operands_only};
    bool ran = runner_taint(inference->stage->runner, input, plan);
    inference->runs++;
    return ran;
}

static void choose_sites(Inference *inference, const Entry *entry) {
    InferStage *stage = inference->stage;
    const Program *program = stage->program;
    Trace trace = corpus_trace(runner_corpus(stage->runner), entry);
    size_t start = rng_below(stage->rng, trace.size);
    for (size_t i = 0; i < trace.size && inference->count < MAX_WATCHED; i++) {
        uint32_t site =
            program->counters.items[hit_counter(trace.hits[(start + i) % trace.size])].site;
        if (site != NO_SITE && program->sites.items[site].bits != 1 &&
            (!inference->count || inference->sites[inference->count - 1] != site) &&
            coverage_on_frontier(runner_coverage(stage->runner), site) &&
            attempts_allow(&stage->attempts, attempts_key(0, site), CERTAIN_ATTEMPTS, stage->rng))
            inference->sites[inference->count++] = site;
    }
}

/* Keeps the sites whose first evaluation has no label. */
static void keep_unlabelled(Inference *inference) {
    InferStage *stage = inference->stage;
    size_t kept = 0;
    for (size_t n = 0; n < inference->count; n++)
        for (size_t i = 0; i < stage->log->compares.count; i++) {
            const MirageCompare *compare = &stage->log->compares.items[i];
            const Site *site = &stage->program->sites.items[compare->site];
            if (compare->site != inference->sites[n])
                continue;
            if (!compare_labelled(stage->log, compare, site)) {
                inference->sites[kept] = compare->site;
                inference->watched[kept] =
                    (Watched){.site = compare->site, .occurrence = compare->occurrence};
                reading_take(&inference->watched[kept++].reading, stage->log, compare, site);
            }
            break;
        }
    inference->count = kept;
}

static bool has_time(const Inference *inference) {
    const Runner *runner = inference->stage->runner;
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
        bool reached = reading_find(inference->stage->log, inference->stage->program, watched->site,
                                    watched->occurrence, &reading);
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
    return reading_find(inference->stage->log, inference->stage->program, watched->site,
                        watched->occurrence, reading)
               ? SIGHT_READ
               : SIGHT_MISSED;
}

static void solve(Inference *inference, const Watched *watched, TaintSummary *summary) {
    InferStage *stage = inference->stage;
    HotCompare target = {watched->site, (uint32_t)MIN(watched->offset_count, TARGET_OFFSETS), {0}};
    for (uint32_t i = 0; i < target.offset_count; i++)
        target.offsets[i] = watched->offsets[i];
    taint_summary_add_target(summary, &target, stage->rng);

    inference->solving = watched;
    Site site = stage->program->sites.items[watched->site];
    for (uint32_t outcome = 0; outcome < site.outcomes && has_time(inference); outcome++) {
        if (!coverage_is_open(runner_coverage(stage->runner), site.counter + outcome))
            continue;
        Descent descent = {&site,   outcome,  watched->offsets, watched->offset_count,
                           observe, inference};
        buffer_assign(&inference->changed, inference->input);
        descent_solve(&descent, &inference->changed);
        runner_propose(stage->runner, buffer_bytes(&inference->changed));
    }
}

static void infer(InferStage *stage, const Entry *entry, TaintSummary *summary) {
    Runner *runner = stage->runner;
    Inference *inference = memory_new(1, sizeof *inference);
    inference->stage = stage;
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
                solve(inference, &inference->watched[n], summary);
    }
    buffer_free(&inference->changed);
    free(inference);
}

static bool take_turn(void *self) {
    InferStage *stage = self;
    for (unsigned draw = 0; draw < MAX_DRAWS; draw++) {
        const Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
        TaintSummary *summary = notes_of(stage->notes, entry)->taint;
        if (summary) {

            infer(stage, entry, summary);
            return true;
        }
    }
    return false;
}

static void *create(Runner *runner, const StageOptions *options) {
    InferStage stage = {.runner = runner,
                        .program = runner_program(runner),
                        .log = runner_log(runner),
                        .rng = options->rng,
                        .picker = options->picker,
                        .notes = options->notes};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    InferStage *stage = self;
    attempts_free(&stage->attempts);
    free(stage);
}

const Stage infer_stage = {.create = create, .turn = take_turn, .destroy = destroy};
