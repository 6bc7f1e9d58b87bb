#include "runner/phantom_runs.h"

/* How often the same novelty or failure is tried on the source for certain. */
#define CERTAIN_CONFIRMATIONS 3
#define MAX_SEEN_KEYS (1U << 16)
#define SANITIZED_ONE_IN 4U
/* Each input of a forced run costs several taint runs to repair. */
#define MAX_UNCONFIRMED_FORCED 256

struct PhantomRuns {
    const Program *program;
    const Coverage *coverage;
    MiragePhantomArea *area;
    uint8_t *controls;
    RunSink sink;
    Donors *donors;
    size_t edges_retired;
    Map seen; /* how often each novelty or failure has happened */
};

PhantomRuns *phantom_runs_new(Executor *executor, const Program *program, const Coverage *coverage,
                              bool donors, RunSink sink) {
    PhantomRuns *phantom = memory_new(1, sizeof *phantom);
    *phantom = (PhantomRuns){.program = program,
                             .coverage = coverage,
                             .area = executor_phantom(executor),
                             .controls = executor_controls(executor),
                             .sink = sink};
    if (donors)
        phantom->donors = donors_new(program, phantom->area, phantom->controls);
    return phantom;
}

void phantom_runs_free(PhantomRuns *phantom) {
    donors_free(phantom->donors);
    map_free(&phantom->seen);
    free(phantom);
}

Donors *phantom_runs_donors(const PhantomRuns *phantom) {
    return phantom->donors;
}

void phantom_runs_catch_up(PhantomRuns *phantom) {
    if (!phantom->donors)
        return;
    donors_grow(phantom->donors);
    while (phantom->edges_retired < coverage_edge_count(phantom->coverage))
        donors_retire(phantom->donors, coverage_edge(phantom->coverage, phantom->edges_retired++));
}

void phantom_runs_prepare(PhantomRuns *phantom, const RunPlan *plan) {
    MiragePhantomArea *area = phantom->area;
    area->note_count = area->faulted_runs = 0;
    if (phantom->donors)
        donors_watch(phantom->donors, plan->first_watched, plan->end_watched);
    area->slope_count = (uint32_t)plan->slope_count;
    for (size_t i = 0; i < plan->slope_count; i++) {
        uint32_t site = plan->slopes[i].site;
        area->slopes[i] = plan->slopes[i];
        area->slope_of[site] = (uint8_t)i;
        if (!(phantom->controls[site] & MIRAGE_FAULTY))
            phantom->controls[site] |= MIRAGE_WATCH;
    }
}

/* The target may have written anything, so only the results are taken from it. */
static void read_slopes(const PhantomRuns *phantom, const RunPlan *plan) {
    for (size_t i = 0; i < plan->slope_count; i++) {
        MirageSlope seen = phantom->area->slopes[i];
        plan->slopes[i].run = seen.run;
        plan->slopes[i].steps = seen.steps;
        plan->slopes[i].nearest = seen.nearest;
    }
}

static void read_notes(PhantomRuns *phantom, BatchResult batch) {
    const RunSink *sink = &phantom->sink;
    uint32_t count = phantom->donors ? phantom->area->note_count : 0;
    for (size_t i = 0; i < MIN(count, MIRAGE_MAX_NOTES); i++) {
        MirageNote note = phantom->area->notes[i];
        if (note.score == MIRAGE_TAKEN)
            sink->passed(sink->context,
                         program_outcome_key(phantom->program, note.site, note.outcome));
        if (note.run < batch.count &&
            donors_note(phantom->donors, note, batch.runs[note.run].input) && sink->donated)
            sink->donated(sink->context,
                          phantom->program->sites.items[note.site].counter + note.outcome,
                          batch.runs[note.run].input);
    }
}

/* Sets what the run may be worth on the source. A failure is worth a look, but no reward. */
static bool is_promising(PhantomRuns *phantom, const Run *run, bool forced, float *reward) {
    uint64_t key = run->signature + run->status * UINT64_C(2);
    if (run->status == RUN_OK && run->trace) {
        Trace trace = program_check_trace(phantom->program, (Trace){run->trace, run->trace_size});
        Novelty novelty = coverage_judge(phantom->coverage, trace);
        if (!novelty.features)
            return false;
        key = novelty.hash;
        *reward = novelty.edges ? EDGE_REWARD : FEATURE_REWARD;
    } else if (run->status == RUN_OK || run->status == RUN_REJECTED) {
        return false;
    }
    /* After the first few, ever more rarely: the same thing may yet happen for a better reason. */
    if (phantom->seen.count == MAX_SEEN_KEYS)
        map_free(&phantom->seen);
    uint32_t times = ++*map_at(&phantom->seen, key + 1 + forced);
    if (times > 1)
        *reward = 0;
    return times <= CERTAIN_CONFIRMATIONS || (times & (times - 1)) == 0;
}

size_t phantom_runs_judge(PhantomRuns *phantom, const RunPlan *plan, BatchResult batch,
                          BufferList *unconfirmed) {
    read_slopes(phantom, plan);
    read_notes(phantom, batch);
    bool forced = plan->control & MIRAGE_FORCE && plan->site_count;
    /* The phantom has no sanitizer, so the source must see some forced runs that look ordinary. */
    bool samples =
        forced && phantom->program->sites.items[plan->sites[0]].flags & MIRAGE_SITE_SANITIZED;
    for (size_t i = 0; i < batch.count && !(forced && unconfirmed->count == MAX_UNCONFIRMED_FORCED);
         i++)
        if (is_promising(phantom, &batch.runs[i], forced, &batch.finds[i].reward) ||
            (samples && i % SANITIZED_ONE_IN == 0))
            buffer_list_add(unconfirmed, batch.runs[i].input);
    uint32_t faulted = phantom->area->faulted_runs;
    return MIN(faulted, batch.count);
}
