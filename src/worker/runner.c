#include "worker/runner.h"

#include "abi/module.h"
#include "base/clock.h"
#include "checker/checker.h"
#include "worker/custom_mutators.h"

#include <math.h>
#include <string.h>

/* A repeatable campaign's estimate of a run's cost. */
#define NANOS_PER_RUN 1000
#define NANOS_PER_FORK 200000
#define NANOS_PER_HIT 4
#define BYTES_PER_NANO 4
#define NANOS_PER_TAINT_RUN 20000
#define NANOS_PER_TAINT_RECORD 50
/* What mutating and judging add to a run's own time. */
#define OVERHEAD_NANOS 200
/* How often the same novelty or failure of another lane is tried on the source. */
#define MAX_SUSPICIONS 3
#define MAX_SUSPICION_KEYS (1U << 16)
#define SANITIZED_ONE_IN 4U
#define MAX_SUSPECTS 256
/* The filter learns only between batches, so for some runs after a timeout they are short. Those of
 * offers have their own limit. */
#define WARY_RUNS 1024U
#define WARY_BATCH 16U
/* A stage gives up its other mutants after this many stopped runs. They are near relatives, and one
 * sweep of a size field could otherwise cost hundreds of timeouts. */
#define MAX_STOPS 16U
/* Mutants of a slow entry get this multiple of its time, in batches of about this length. */
#define SLOW_FACTOR 3U
#define SLOW_BATCH_MS 500U
/* Solving from an input that hangs costs twenty of these. */
#define MAX_STUDIED_TIMEOUT_MS 20U

static bool is_without(const Runner *runner, Feature feature) {
    return runner->options->without >> feature & 1;
}

static bool load_modules(Runner *runner, Error *error) {
    if (runner->module_count == executor_module_count(runner->executor))
        return true;
    for (; runner->module_count < executor_module_count(runner->executor); runner->module_count++) {
        const TargetModule *module = executor_module(runner->executor, runner->module_count);
        if (!program_add(&runner->program, module->table, &module->placement, error))
            return error_set(error, "%s: %s", module->path, error->message);
    }
    coverage_grow(runner->coverage);
    if (runner->donors)
        donors_grow(runner->donors);
    return true;
}

bool runner_start(Runner *runner, const WorkerOptions *options, Exchange *exchange, Error *error) {
    *runner = (Runner){.options = options,
                       .exchange = exchange,
                       .run_limit = UINT64_MAX,
                       .slow_budget = timeout_slow_budget()};
    Executor *executor = runner->executor = executor_start(&options->executor, error);
    if (!executor || !custom_start(&runner->custom, executor, &options->executor, options->mutators,
                                   options->seed + options->index, error))
        return false;
    runner->corpus = corpus_new();
    runner->filter = failure_filter_new();
    runner->coverage = coverage_new(&runner->program, executor_known(executor),
                                    !is_without(runner, FEATURE_TABLES));
    if (!is_without(runner, STAGE_PHANTOM))
        runner->donors =
            donors_new(&runner->program, executor_phantom(executor), executor_controls(executor));
    runner->stage_start = clock_nanos();
    return load_modules(runner, error);
}

void runner_stop(Runner *runner) {
    custom_stop(runner->custom);
    for (size_t i = 0; i < runner->suspects.count; i++)
        buffer_free(&runner->suspects.items[i]);
    for (size_t i = 0; i < runner->nominees.count; i++)
        buffer_free(&runner->nominees.items[i]);
    free(runner->suspects.items);
    free(runner->nominees.items);
    free(runner->sloped.items);
    free(runner->forced.items);
    free((void *)runner->fresh.items);
    failed_edges_free(&runner->failed_edges);
    map_free(&runner->suspicions);
    donors_free(runner->donors);
    failure_filter_free(runner->filter);
    corpus_free(runner->corpus);
    coverage_free(runner->coverage);
    program_free(&runner->program);
    if (runner->executor)
        executor_stop(runner->executor);
}

bool runner_can_run(const Runner *runner) {
    return !runner->interrupted && !runner->error.message[0] &&
           runner->stats.runs + runner->queued < runner->run_limit;
}

uint64_t runner_now(const Runner *runner) {
    return runner->options->repeatable ? runner->spending.on_runs : clock_nanos();
}

uint64_t runner_cost(const Runner *runner, const Run *run) {
    if (!runner->options->repeatable)
        return run->nanos + OVERHEAD_NANOS;
    if (run->status == RUN_TIMEOUT || run->status == RUN_OUT_OF_MEMORY)
        return runner->stats.timeout_ms * NANOS_PER_MILLI;
    if (run->status == RUN_CRASH && executor_crashes_are_costly(runner->executor))
        return NANOS_PER_FORK;
    return NANOS_PER_RUN + (uint64_t)run->hits * NANOS_PER_HIT + run->input.size / BYTES_PER_NANO;
}

void runner_control(Runner *runner, const uint32_t *sites, size_t count, uint8_t bit, bool set) {
    uint8_t *controls = executor_controls(runner->executor);
    for (size_t i = 0; i < count; i++)
        controls[sites[i]] = set ? controls[sites[i]] | bit : controls[sites[i]] & ~bit;
}

/* A harness may set itself up in its first call, in each new process. */
static unsigned usual_timeout_ms(const Runner *runner) {
    uint64_t ms = MAX(runner->stats.timeout_ms, 2 * runner->first_call_nanos / NANOS_PER_MILLI);
    return (unsigned)MIN(ms, runner->options->executor.timeout_ms);
}

static bool is_on_slow_entry(const Runner *runner) {
    return runner->slow_timeout_ms && budget_left(runner->slow_budget, 0) > 0;
}

static unsigned timeout_ms(const Runner *runner) {
    if (runner->timeout_ms)
        return runner->timeout_ms;
    return is_on_slow_entry(runner) ? runner->slow_timeout_ms : usual_timeout_ms(runner);
}

void runner_begin_turn(Runner *runner) {
    runner->slow_timeout_ms = 0;
}

bool runner_expect(Runner *runner, const Entry *entry) {
    uint64_t needed =
        MIN((uint64_t)entry->slow_ms * SLOW_FACTOR, runner->options->executor.timeout_ms);
    if (needed <= usual_timeout_ms(runner))
        return true;
    runner->slow_timeout_ms = (unsigned)MAX(needed, runner->slow_timeout_ms);
    return budget_left(runner->slow_budget, 0) > 0;
}

static bool is_slow(const Runner *runner, const Run *run) {
    return run->nanos * SLOW_FACTOR > usual_timeout_ms(runner) * NANOS_PER_MILLI;
}

static void charge_slow_runs(Runner *runner, Batch batch, uint64_t nanos) {
    uint64_t slow_nanos = 0;
    for (size_t i = 0; runner->slow_timeout_ms && i < batch.count; i++)
        slow_nanos += is_slow(runner, &batch.runs[i]) ? batch.runs[i].nanos : 0;
    bool stuck = runner->spending.on_runs > 2 * runner->last_edge;
    timeout_charge_slow(&runner->slow_budget, nanos, slow_nanos, stuck);
}

static Batch execute(Runner *runner, MirageVariant variant, unsigned reports) {
    Batch batch = {.finds = runner->finds};
    executor_set_timeout(runner->executor, timeout_ms(runner));
    if (!runner->runs_whole)
        executor_limit_stops(runner->executor, MAX_STOPS - MIN(runner->stops, MAX_STOPS - 1));
    runner->queued = 0;
    runner->runs_whole = false;
    bool ran = runner->custom ? custom_run(runner->custom, variant, reports, &batch.runs,
                                           &batch.count, &runner->error)
                              : executor_run(runner->executor, variant, reports, &batch.runs,
                                             &batch.count, &runner->error);
    if (!ran || !load_modules(runner, &runner->error))
        return (Batch){0};
    runner->stats.runs += batch.count;
    runner->spending.runs += batch.count;
    runner->stats.stages[runner->stage].runs += batch.count;
    uint64_t before = runner->spending.on_runs, failed_nanos = 0;
    for (size_t i = 0; i < batch.count; i++) {
        uint64_t cost = runner_cost(runner, &batch.runs[i]);
        failed_nanos += batch.runs[i].status >= RUN_CRASH ? cost : 0;
        runner->spending.on_runs += cost;
        runner->stops += run_was_stopped(&batch.runs[i]);
        if (batch.runs[i].status == RUN_TIMEOUT) {
            runner->spending.on_timeouts += cost;
            runner->spending.timeouts++;
            runner->wary_until = runner->stats.runs + WARY_RUNS;
        }
        runner->finds[i] = (Find){0};
    }
    charge_slow_runs(runner, batch, runner->spending.on_runs - before);
    if (runner->stats.seeded && variant != MIRAGE_TAINT)
        failure_filter_learn(runner->filter, batch.runs, batch.count,
                             runner->spending.on_runs - before, failed_nanos);
    return batch;
}

Trace runner_trace(const Runner *runner, const Run *run) {
    for (size_t i = 0; i < run->trace_size; i++)
        if (!hit_count(run->trace[i]) ||
            hit_counter(run->trace[i]) >= runner->program.counters.count ||
            (i && hit_counter(run->trace[i]) <= hit_counter(run->trace[i - 1])))
            return (Trace){0};
    return (Trace){run->trace, run->trace_size};
}

static Find keep_if_new(Runner *runner, const Run *run, int finder) {
    Trace trace = runner_trace(runner, run);
    /* A slow entry is dear, and hit counts alone are not worth one. */
    bool had_more_time =
        runner->slow_timeout_ms || (runner->timeout_ms && !runner->options->repeatable);
    bool slow = had_more_time && is_slow(runner, run);
    if (slow && runner->slow_timeout_ms && !coverage_judge(runner->coverage, trace).edges)
        return (Find){0};
    size_t edges = coverage_edge_count(runner->coverage);
    Novelty novelty = coverage_merge(runner->coverage, trace);
    for (; runner->donors && edges < coverage_edge_count(runner->coverage); edges++)
        donors_retire(runner->donors, coverage_edge(runner->coverage, edges));
    if (!novelty.features)
        return (Find){0};
    const WorkerOptions *options = runner->options;
    Bytes input = run->input;
    exchange_publish(runner->exchange, options->index, &input, &runner->error);
    Entry *entry = corpus_add(runner->corpus, input, trace, runner_cost(runner, run));
    entry->slow_ms = slow ? (uint32_t)(run->nanos / NANOS_PER_MILLI) : 0;
    entry->nanos = slow ? MAX(entry->nanos, run->nanos) : entry->nanos;
    runner->last_edge = novelty.edges ? runner->spending.on_runs : runner->last_edge;
    entry->new_state = novelty.states;

    bool own = finder == FROM_SEEDS ? entry->index % options->count == options->index
                                    : finder == (int)options->index;
    entry->studied = !own;
    if (own && novelty.edges)
        LIST_ADD(&runner->fresh, entry);

    runner->stats.stages[runner->stage].finds++;
    runner->stats.stages[runner->stage].new_edges += novelty.edges;
    return (Find){entry,
                  novelty.edges ? EDGE_REWARD + log2f((float)novelty.edges) : FEATURE_REWARD};
}

/* Two failures with one stack may yet be two bugs, if one of them has taken a new way there. */
static void report(Runner *runner, Run run) {
    uint64_t news =
        failed_edges_merge(&runner->failed_edges, runner->coverage, runner_trace(runner, &run));
    bool can_be_studied = run.status == RUN_TIMEOUT ? timeout_ms(runner) <= MAX_STUDIED_TIMEOUT_MS
                                                    : !run_was_stopped(&run);
    if (news && can_be_studied)
        failed_edges_keep(&runner->failed_edges, run.input);
    FailedRun failed_run = {.run = &run, .novelty = news};
    triage_submit(exchange_triage(runner->exchange), failed_run, &runner->error);
}

static void note_first_call(Runner *runner, const Run *run) {
    if (run->history && !run->earlier_runs && run->nanos &&
        (!runner->first_call_nanos || run->nanos < runner->first_call_nanos))
        runner->first_call_nanos = run->nanos;
}

static Batch run_source(Runner *runner, unsigned reports) {
    Batch batch = execute(runner, MIRAGE_SOURCE, reports);
    checker_sample(runner->options->checker, batch.runs, batch.count);
    for (size_t i = 0; i < batch.count && !runner->error.message[0]; i++) {
        const Run *run = &batch.runs[i];
        if (run->status >= RUN_CRASH) {
            report(runner, *run);
            continue;
        }
        note_first_call(runner, run);
        runner->stats.passed += run->status == RUN_OK;
        if (run->status == RUN_OK && run->trace)
            runner->finds[i] = keep_if_new(runner, run, runner->finders[i]);
        runner->reward += runner->finds[i].reward;
    }
    Run last;
    if (batch.count && !runner->error.message[0] && executor_has_outgrown(runner->executor, &last))
        report(runner, last);
    return batch;
}

/* What a phantom run may be worth on the source. A failure is worth a look, but no reward. */
static bool is_suspicious(Runner *runner, const Run *run, float *reward) {
    uint64_t key = run->signature + run->status * UINT64_C(2);
    if (run->status == RUN_OK && run->trace) {
        Novelty novelty = coverage_judge(runner->coverage, runner_trace(runner, run));
        if (!novelty.features)
            return false;
        key = novelty.hash;
        *reward = novelty.edges ? EDGE_REWARD : FEATURE_REWARD;
    } else if (run->status == RUN_OK || run->status == RUN_REJECTED) {
        return false;
    }
    /* After the first few, ever more rarely: the same thing may yet happen for a better reason. */
    if (runner->suspicions.count == MAX_SUSPICION_KEYS)
        map_free(&runner->suspicions);
    uint32_t times = ++*map_at(&runner->suspicions, key + runner->lane);
    if (times > 1)
        *reward = 0;
    return times <= MAX_SUSPICIONS || (times & (times - 1)) == 0;
}

/* The phantom has no sanitizer, so the source must see some forced runs that look ordinary. */
static bool is_sampled(const Runner *runner, size_t index) {
    return runner->lane == LANE_FORCED && index % SANITIZED_ONE_IN == 0 && runner->forced.count &&
           runner->program.sites.items[runner->forced.items[0]].flags & MIRAGE_SITE_SANITIZED;
}

static void watch_slopes(Runner *runner) {
    uint8_t *controls = executor_controls(runner->executor);
    for (size_t i = 0; i < runner->sloped.count; i++)
        if (!(controls[runner->sloped.items[i]] & MIRAGE_FAULTY))
            controls[runner->sloped.items[i]] |= MIRAGE_WATCH;
    executor_phantom(runner->executor)->slope_count = (uint32_t)runner->sloped.count;
}

static Batch run_phantom(Runner *runner, unsigned reports) {
    MiragePhantomArea *area = executor_phantom(runner->executor);
    bool forced = runner->lane == LANE_FORCED;
    area->note_count = area->faulted_runs = 0;
    if (runner->donors)
        donors_watch(runner->donors, runner->first_watched, forced ? 0 : runner->end_watched);
    watch_slopes(runner);
    runner_control(runner, runner->forced.items, runner->forced.count, MIRAGE_FORCE, forced);
    Batch batch = execute(runner, MIRAGE_PHANTOM, reports);
    runner_control(runner, runner->forced.items, runner->forced.count, MIRAGE_FORCE, false);
    runner->stats.phantom_runs += batch.count;
    runner->stats.phantom_faulted_runs += MIN(area->faulted_runs, batch.count);

    size_t notes = runner->donors ? MIN(area->note_count, MIRAGE_MAX_NOTES) : 0;
    for (size_t i = 0; i < notes; i++) {
        MirageNote note = area->notes[i];
        if (note.score == MIRAGE_TAKEN)
            exchange_note_passed(runner->exchange,
                                 program_outcome_key(&runner->program, note.site, note.outcome));
        if (note.run < batch.count && donors_note(runner->donors, note, batch.runs[note.run].input))
            team_give_donor(runner->options->team,
                            runner->program.sites.items[note.site].counter + note.outcome,
                            batch.runs[note.run].input);
    }
    for (size_t i = 0; i < batch.count; i++) {
        if ((forced && runner->suspects.count == MAX_SUSPECTS) ||
            !(is_suspicious(runner, &batch.runs[i], &runner->finds[i].reward) ||
              is_sampled(runner, i)))
            continue;
        Buffer copy = {0};
        buffer_assign(&copy, batch.runs[i].input);
        if (forced)
            LIST_ADD(&runner->suspects, copy);
        else
            LIST_ADD(&runner->nominees, copy);
    }
    return batch;
}

Batch runner_run(Runner *runner, unsigned reports) {
    if (!runner->queued)
        return (Batch){0};
    return runner->lane == LANE_SOURCE ? run_source(runner, reports) : run_phantom(runner, reports);
}

uint8_t *runner_reserve(Runner *runner, size_t capacity) {
    bool full = runner->queued >= WARY_BATCH && runner->stats.runs < runner->wary_until &&
                runner->stage != STAGE_SEEDS;
    full |= runner->queued * runner->slow_timeout_ms >= SLOW_BATCH_MS * SLOW_FACTOR;
    return runner_can_run(runner) && !full ? executor_reserve(runner->executor, capacity) : NULL;
}

void runner_commit(Runner *runner, size_t size) {
    executor_commit(runner->executor, size);
    runner->finders[runner->queued++] = (int)runner->options->index;
}

static bool enqueue(Runner *runner, Bytes input) {
    if (input.size > runner->options->executor.max_input)
        return false;
    uint8_t *room = runner_reserve(runner, input.size);
    if (!room) {
        runner_run(runner, 0);
        room = runner_reserve(runner, input.size);
    }
    if (!room)
        return false;
    if (input.size)
        memcpy(room, input.data, input.size);
    runner_commit(runner, input.size);
    return true;
}

void runner_add(Runner *runner, Bytes input) {
    if (enqueue(runner, input))
        runner->runs_whole = true;
}

void runner_propose_risky(Runner *runner, Bytes input) {
    if (runner->stops < MAX_STOPS)
        enqueue(runner, input);
}

void runner_propose(Runner *runner, Bytes input) {
    if (runner->stops < MAX_STOPS && failure_filter_admits_aimed(runner->filter, input))
        enqueue(runner, input);
}

void runner_add_offer(Runner *runner, Offer offer) {
    if (!enqueue(runner, offer.input))
        return;
    runner->finders[runner->queued - 1] = offer.finder;
    runner->runs_whole = true;
}

static void confirm_nominees(Runner *runner) {
    runner->lane = LANE_SOURCE;
    for (size_t i = 0; i < runner->nominees.count; i++) {
        Bytes input = buffer_bytes(&runner->nominees.items[i]);
        runner_add(runner, input);
        /* It may have failed on the phantom, and this is the last that is heard of it. */
        if (runner->interrupted || runner->stats.runs + runner->queued >= runner->run_limit)
            triage_propose(exchange_triage(runner->exchange), input);
        buffer_free(&runner->nominees.items[i]);
    }
    runner->nominees.count = 0;
    runner_run(runner, 0);
}

void runner_run_slow(Runner *runner, Bytes input, unsigned ms) {
    runner_run(runner, 0);
    runner->slow_timeout_ms = runner->timeout_ms =
        (unsigned)MIN((uint64_t)ms * SLOW_FACTOR + usual_timeout_ms(runner),
                      runner->options->executor.timeout_ms);
    Budget budget = runner->slow_budget; /* triage has paid */
    runner_add(runner, input);
    runner_run(runner, 0);
    runner->slow_budget = budget;
    runner->slow_timeout_ms = runner->timeout_ms = 0;
}

void runner_switch(Runner *runner, Feature stage, Lane lane) {
    runner_run(runner, 0);
    confirm_nominees(runner);
    uint64_t now = clock_nanos();
    runner->stats.stages[runner->stage].nanos += now - runner->stage_start;
    runner->stage_start = now;
    runner->stage = stage;
    runner->lane = lane;
    runner->stops = 0;
}

bool runner_taint(Runner *runner, Bytes input, bool operands_only, TaintLog *log) {
    runner_run(runner, 0);
    if (!enqueue(runner, input))
        return false;
    uint64_t start = clock_nanos();
    MirageTaintArea *area = executor_taint(runner->executor);
    area->operands_only = operands_only;
    area->node_count = area->compare_count = area->arena_size = 0;
    bool ran = execute(runner, MIRAGE_TAINT, 0).count;
    if (ran)
        log_load(log, area, input);
    runner->spending.on_runs +=
        NANOS_PER_TAINT_RUN + (log->nodes.count + log->compares.count) * NANOS_PER_TAINT_RECORD;
    runner->stats.taint_runs++;
    runner->stats.taint_nanos += clock_nanos() - start;
    return ran;
}
