#include "runner/runner.h"

#include "aim/aim.h"
#include "argv/known_options.h"
#include "base/clock.h"
#include "runner/aimed_finds.h"
#include "runner/failed_edges.h"
#include "runner/failure_filter.h"
#include "runner/phantom_runs.h"
#include "runner/run_timer.h"
#include "runner/shared_program.h"
#include "streams/sealer.h"
#include "survey/modules.h"
#include "taintlog/compares.h"

#include <assert.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* The filter learns only between batches, so for some runs after a timeout they are short. */
#define WARY_RUNS 1024U
#define WARY_BATCH 16U
/* A plan's other mutants are given up after this many stopped runs. They are near relatives, and
 * one sweep of a size field could otherwise cost hundreds of timeouts. */
#define MAX_STOPS 16U
/* Solving from an input that hangs costs twenty of these. */
#define MAX_STUDIED_TIMEOUT_MS 20U

/* What the runs have shown to the main search, or to a restart. */
typedef struct SearchState {
    Coverage *coverage;
    Corpus *corpus;
    LIST(Entry *) fresh;
    PhantomRuns *phantom;
} SearchState;

struct Runner {
    Executor *executor;
    RunnerOptions options;
    uint64_t run_limit;
    atomic_bool interrupted;
    Error error;
    bool seeded;

    /* What the runs have shown. */
    Program program;
    size_t module_count;
    SearchState main, restart;
    SearchState *search;          /* the one whose turn it is */
    const SearchState *published; /* the one that the target's memory is set up for, or NULL */
    Variety variety;
    FailedEdges failed_edges;
    Crashes crashes;
    FailureFilter *filter;
    TaintLog log;
    Sealer *sealer; /* or NULL */

    /* The accounts. */
    RunTimer timer;
    RunnerStats stats;
    double reward, main_reward;
    uint64_t wary_until; /* counts runs */

    /* The current plan. */
    RunPlan plan;
    StageStats *account;
    uint64_t plan_start;
    unsigned stops;         /* runs that had to be stopped */
    BufferList unconfirmed; /* for a plan that has no list of its own */

    /* The current batch. */
    size_t queued;
    uint8_t *room;    /* that was last reserved */
    bool edges_only;  /* new hit counts make no entry */
    bool keeps;       /* any trace makes one */
    unsigned reports; /* for all runs of the source in this turn */
    bool runs_whole;  /* it has an input that may not be dropped */
    EntryFinder finders[EXECUTOR_MAX_BATCH];
    Find finds[EXECUTOR_MAX_BATCH];
};

static void open_search(Runner *runner, SearchState *search, Corpus *corpus, RunSink sink) {
    search->corpus = corpus;
    search->coverage =
        coverage_new(&runner->program, executor_known(runner->executor), runner->options.tables);
    search->phantom = phantom_runs_new(runner->executor, &runner->program, search->coverage,
                                       runner->options.donors, sink);
}

static void close_search(SearchState *search) {
    if (!search->corpus)
        return;
    free((void *)search->fresh.items);
    phantom_runs_free(search->phantom);
    corpus_free(search->corpus);
    coverage_free(search->coverage);
    *search = (SearchState){0};
}

static void publish_search(Runner *runner) {
    if (runner->published == runner->search)
        return;
    runner->published = runner->search;
    coverage_publish(runner->search->coverage);
    if (runner_donors(runner))
        donors_publish(runner_donors(runner));
}

static bool load_modules(Runner *runner, Error *error) {
    if (runner->module_count == executor_module_count(runner->executor))
        return true;
    if (!runner->module_count && runner->options.program)
        runner->module_count =
            shared_program_lend(runner->options.program, runner->executor, &runner->program);
    if (!modules_add(&runner->program, runner->executor, runner->module_count, error))
        return false;
    runner->module_count = executor_module_count(runner->executor);
    coverage_grow(runner->main.coverage);
    if (runner->options.aim)
        coverage_aim(runner->main.coverage, aim_code(runner->options.aim, &runner->program));
    phantom_runs_catch_up(runner->main.phantom);
    if (runner->restart.corpus) {
        coverage_grow(runner->restart.coverage);
        phantom_runs_catch_up(runner->restart.phantom);
    }
    return true;
}

static StageStats *account_named(RunnerStats *stats, const char *name) {
    for (size_t i = 0; i < stats->stage_count; i++)
        if (strcmp(stats->stages[i].account, name) == 0)
            return &stats->stages[i];
    assert(stats->stage_count < MAX_ACCOUNTS);
    stats->stages[stats->stage_count].account = name;
    return &stats->stages[stats->stage_count++];
}

Runner *runner_start(Executor *executor, const RunnerOptions *options, Error *error) {
    Runner *runner = memory_new(1, sizeof *runner);
    runner->executor = executor;
    runner->options = *options;
    runner->run_limit = UINT64_MAX;
    runner->filter = failure_filter_new();
    open_search(runner, &runner->main, corpus_new_sharing(options->inputs, options->traces),
                options->sink);
    runner->published = runner->search = &runner->main;
    runner->timer = run_timer_start(options->timeout_ms, options->repeatable,
                                    executor_crashes_are_costly(executor));
    runner->account = account_named(&runner->stats, SEEDS_ACCOUNT);
    runner->plan_start = clock_nanos();
    if (options->aim && !executor_module_count(executor))
        coverage_aim(runner->main.coverage, aim_code(options->aim, &runner->program));
    if (load_modules(runner, error))
        return runner;
    runner_stop(runner);
    return NULL;
}

void runner_stop(Runner *runner) {
    if (!runner)
        return;
    buffer_list_free(&runner->unconfirmed);
    log_free(&runner->log);
    sealer_free(runner->sealer);
    variety_free(&runner->variety);
    failed_edges_free(&runner->failed_edges);
    crashes_free(&runner->crashes);
    failure_filter_free(runner->filter);
    close_search(&runner->restart);
    close_search(&runner->main);
    program_free(&runner->program);
    free(runner);
}

void runner_interrupt(Runner *runner) {
    runner->interrupted = true;
    executor_interrupt(runner->executor);
}

bool runner_is_interrupted(const Runner *runner) {
    return runner->interrupted;
}

void runner_limit_runs(Runner *runner, uint64_t runs) {
    runner->run_limit = runs;
}

void runner_set_timeout(Runner *runner, unsigned usual_ms) {
    runner->timer.usual_ms = usual_ms;
}

void runner_end_seeding(Runner *runner) {
    runner->seeded = true;
}

void runner_begin_turn(Runner *runner) {
    runner->reports = 0;
    runner->timer.slow_ms = runner->timer.least_ms = 0;
}

Spending runner_spending(const Runner *runner) {
    Spending spending = runner->timer.spending;
    spending.now = runner_now(runner);
    return spending;
}

static void change_search(Runner *runner, SearchState *search) {
    RunPlan plain = {.account = SEEDS_ACCOUNT};
    runner_use(runner, plain);
    runner->search = search;
    runner_use(runner, plain);
    runner_begin_turn(runner);
}

void runner_enter_restart(Runner *runner) {
    change_search(runner, &runner->restart);
    if (runner->restart.corpus)
        return;
    RunSink sink = runner->options.sink;
    sink.donated = NULL;
    open_search(runner, &runner->restart, corpus_new(), sink);
    runner->published = NULL;
}

void runner_leave_restart(Runner *runner) {
    change_search(runner, &runner->main);
}

void runner_end_restart(Runner *runner) {
    close_search(&runner->restart);
}

double runner_main_reward(const Runner *runner) {
    return runner->main_reward;
}

const Program *runner_program(const Runner *runner) {
    return &runner->program;
}

void runner_add_modules(const Runner *runner, PathList *paths) {
    PathList all = {0};
    executor_add_binaries(runner->executor, &all);
    /* Those with a table of sites come first. A build of AFL++ has none, and then the program does.
     */
    for (size_t i = 0; i < MIN(all.count, MAX(runner->module_count, 1)); i++)
        path_list_add_once(paths, all.items[i]);
    path_list_free(&all);
}

Coverage *runner_coverage(const Runner *runner) {
    return runner->search->coverage;
}

Corpus *runner_corpus(const Runner *runner) {
    return runner->search->corpus;
}

Donors *runner_donors(const Runner *runner) {
    return phantom_runs_donors(runner->search->phantom);
}

Crashes *runner_crashes(Runner *runner) {
    return &runner->crashes;
}

MirageStateArea *runner_states(const Runner *runner) {
    return &executor_phantom(runner->executor)->states;
}

TaintLog *runner_log(Runner *runner) {
    return &runner->log;
}

const RunnerStats *runner_stats(const Runner *runner) {
    return &runner->stats;
}

Error *runner_error(Runner *runner) {
    return &runner->error;
}

bool runner_has_fresh(const Runner *runner) {
    return runner->search->fresh.count;
}

Entry *runner_take_fresh(Runner *runner) {
    return runner->search->fresh.items[--runner->search->fresh.count];
}

bool runner_has_failing(const Runner *runner) {
    return runner->failed_edges.inputs.count;
}

Buffer runner_take_failing(Runner *runner) {
    BufferList *inputs = &runner->failed_edges.inputs;
    return inputs->items[--inputs->count];
}

double runner_reward(const Runner *runner) {
    return runner->reward;
}

void runner_add_reward(Runner *runner, double reward) {
    runner->reward += reward;
}

uint64_t runner_now(const Runner *runner) {
    return run_timer_now(&runner->timer);
}

uint64_t runner_cost(const Runner *runner, const Run *run) {
    return run_timer_cost(&runner->timer, run);
}

unsigned runner_timeout_ms(const Runner *runner) {
    return runner->timer.usual_ms;
}

size_t runner_max_input(const Runner *runner) {
    return runner->options.max_input;
}

InputForm runner_input_form(const Runner *runner) {
    return runner->options.form;
}

KnownOptions *runner_known_options(const Runner *runner) {
    return runner->options.known_options;
}

Trace runner_trace(const Runner *runner, const Run *run) {
    return program_check_trace(&runner->program, (Trace){run->trace, run->trace_size});
}

static bool has_runs_left(const Runner *runner) {
    return !runner->interrupted && runner->stats.runs + runner->queued < runner->run_limit;
}

bool runner_can_run(const Runner *runner) {
    return has_runs_left(runner) && !runner->error.message[0];
}

void runner_expect_nanos(Runner *runner, uint64_t nanos) {
    runner->timer.least_ms = MAX(runner->timer.least_ms, timeout_for_mutants(nanos));
}

void runner_start_sealing(Runner *runner) {
    if (!runner->sealer)
        runner->sealer = sealer_new();
}

void runner_set_parent(Runner *runner, Bytes parent) {
    sealer_set_parent(runner->sealer, parent);
}

void runner_seal(Runner *runner, Buffer *mutant) {
    sealer_seal(runner->sealer, mutant->data, mutant->size);
}

bool runner_expect(Runner *runner, const Entry *entry) {
    runner_set_parent(runner, entry->input);
    runner_expect_nanos(runner, entry->nanos);
    return run_timer_expect(&runner->timer, entry->slow_ms);
}

static void set_controls(Runner *runner, const RunPlan *plan, bool on) {
    uint8_t *controls = executor_controls(runner->executor);
    for (size_t i = 0; i < plan->site_count; i++) {
        uint8_t *control = &controls[plan->sites[i]];
        *control = on ? *control | plan->control : *control & ~plan->control;
    }
}

static void count_batch(Runner *runner, BatchResult batch, bool teaches_filter) {
    runner->stats.runs += batch.count;
    runner->account->runs += batch.count;
    for (size_t i = 0; i < batch.count; i++) {
        runner->stops += run_was_stopped(&batch.runs[i]);
        if (batch.runs[i].status == RUN_TIMEOUT)
            runner->wary_until = runner->stats.runs + WARY_RUNS;
        batch.finds[i] = (Find){0};
    }
    uint64_t failed_nanos = 0;
    uint64_t nanos = run_timer_charge(&runner->timer, batch.runs, batch.count, &failed_nanos);
    if (teaches_filter)
        failure_filter_learn(runner->filter, batch.runs, batch.count, nanos, failed_nanos);
}

/* The path of every batch, whatever its variant. */
static BatchResult execute(Runner *runner, const RunPlan *plan, unsigned reports) {
    BatchResult batch = {.finds = runner->finds};
    publish_search(runner);
    executor_set_timeout(runner->executor, run_timer_timeout_ms(&runner->timer));
    if (!runner->runs_whole)
        executor_limit_stops(runner->executor, MAX_STOPS - MIN(runner->stops, MAX_STOPS - 1));
    runner->queued = 0;
    runner->runs_whole = false;
    set_controls(runner, plan, true);
    bool ran = runner->options.run_batch(runner->options.run_context, plan->variant, reports,
                                         &batch.runs, &batch.count, &runner->error);
    set_controls(runner, plan, false);
    if (!ran || !load_modules(runner, &runner->error))
        return (BatchResult){0};
    count_batch(runner, batch,
                runner->seeded && plan->variant != MIRAGE_TAINT && !plan->expects_failures);
    return batch;
}

static Find keep_in(Runner *runner, SearchState *search, const Run *run, EntryFinder finder) {
    bool is_main = search == &runner->main;
    const RunnerOptions *options = &runner->options;
    Trace trace = runner_trace(runner, run);
    /* A slow entry is dear, and hit counts alone are not worth one. */
    bool slow = run_timer_was_slow(&runner->timer, run);
    if ((runner->edges_only || (slow && runner->timer.slow_ms)) &&
        !coverage_judge(search->coverage, trace).edges)
        return (Find){0};
    Novelty novelty = coverage_merge(search->coverage, trace);
    AimedFind aimed = aimed_find_judge(&runner->variety, search->coverage, trace, novelty);
    if (!novelty.features &&
        (slow || !(aimed.is_varied || (runner->keeps && search == runner->search))))
        return (Find){0};
    phantom_runs_catch_up(search->phantom);
    Bytes input = run->input;
    if (is_main)
        options->sink.found(options->sink.context, &input, &runner->error);
    Entry *entry = (is_main ? corpus_add : corpus_add_copy)(search->corpus, input, trace,
                                                            runner_cost(runner, run));
    entry->slow_ms = slow ? (uint32_t)(run->nanos / NANOS_PER_MILLI) : 0;
    entry->nanos = slow ? MAX(entry->nanos, run->nanos) : entry->nanos;
    entry->new_state = novelty.states;
    entry->favoured_for += aimed.runs_change;
    entry->trimmed = !novelty.features; /* a trim would not know what to keep */
    bool own = finder == FINDER_NONE ? entry->index % options->count == options->index
                                     : finder == FINDER_SELF;
    entry->studied = !own;
    runner->account->finds += is_main;
    if (!novelty.edges)
        return (Find){entry, FEATURE_REWARD * aimed.emphasis};

    if (own && aimed.emphasis >= 1)
        LIST_ADD(&search->fresh, entry);
    if (is_main) {
        run_timer_note_edge(&runner->timer);
        runner->account->new_edges += novelty.edges;
    }
    return (Find){entry, (EDGE_REWARD + log2f((float)novelty.edges)) * aimed.emphasis};
}

/* A restart knows no feature that the main search lacks, so it hides no trace from that. */
static Find keep_if_new(Runner *runner, const Run *run, EntryFinder finder) {
    bool is_main = runner->search == &runner->main;
    Find find = {0};
    if (is_main || coverage_judge(runner->main.coverage, runner_trace(runner, run)).features) {
        find = keep_in(runner, &runner->main, run, finder);
        runner->main_reward += find.reward;
        runner->published = is_main ? runner->published : NULL;
    }
    return is_main ? find : keep_in(runner, &runner->restart, run, finder);
}

/* Two failures with one stack may yet be two bugs, if one of them has taken a new way there. */
static void report_failure(Runner *runner, const Run *run) {
    uint64_t novelty =
        failed_edges_merge(&runner->failed_edges, runner->main.coverage, runner_trace(runner, run));
    bool can_be_studied = run->status == RUN_TIMEOUT
                              ? run_timer_timeout_ms(&runner->timer) <= MAX_STUDIED_TIMEOUT_MS
                              : !run_was_stopped(run);
    if (novelty && can_be_studied)
        failed_edges_keep(&runner->failed_edges, run->input);
    if (run->status == RUN_CRASH && !run_was_stopped(run) &&
        crashes_add(&runner->crashes, run, novelty, runner_cost(runner, run))) {
        runner->reward += CRASH_REWARD;
        runner->main_reward += CRASH_REWARD;
    }
    runner->options.sink.failed(runner->options.sink.context, run, novelty, &runner->error);
}

static BatchResult run_source(Runner *runner, const RunPlan *plan, unsigned reports) {
    BatchResult batch = execute(runner, plan, reports | runner->reports);
    runner->options.sink.ran(runner->options.sink.context, batch.runs, batch.count);
    for (size_t i = 0; i < batch.count && !runner->error.message[0]; i++) {
        const Run *run = &batch.runs[i];
        if (run->status >= RUN_CRASH) {
            report_failure(runner, run);
            continue;
        }
        run_timer_note_pass(&runner->timer, run);
        runner->stats.passed += run->status == RUN_OK;
        if (run->status == RUN_OK && run->trace)
            batch.finds[i] = keep_if_new(runner, run, runner->finders[i]);
        runner->reward += batch.finds[i].reward;
    }
    Run last;
    if (batch.count && !runner->error.message[0] && executor_has_outgrown(runner->executor, &last))
        report_failure(runner, &last);
    return batch;
}

static BatchResult run_phantom(Runner *runner, const RunPlan *plan, unsigned reports) {
    phantom_runs_prepare(runner->search->phantom, plan);
    BatchResult batch = execute(runner, plan, reports);
    runner->stats.phantom_runs += batch.count;
    runner->stats.phantom_faulted_runs +=
        phantom_runs_judge(runner->search->phantom, plan, batch,
                           plan->unconfirmed ? plan->unconfirmed : &runner->unconfirmed);
    return batch;
}

static BatchResult run_taint(Runner *runner, const RunPlan *plan, unsigned reports) {
    uint64_t start = clock_nanos();
    MirageTaintArea *area = executor_taint(runner->executor);
    TaintLog *log = &runner->log;
    area->operands_only = plan->operands_only;
    area->hazard_mode = plan->hazard_mode;
    area->logs_loops = plan->logs_loops;
    area->node_count = area->compare_count = area->hazard_count = area->arena_size = 0;
    BatchResult batch = execute(runner, plan, reports);
    if (!batch.count)
        return batch;
    log_load(log, area, batch.runs[0].input);
    runner_set_parent(runner, buffer_bytes(&log->input));
    run_timer_charge_log(&runner->timer, log->nodes.count + log->compares.count);
    compares_check(log, &runner->program);
    runner->stats.taint_runs++;
    runner->stats.taint_nanos += clock_nanos() - start;
    return batch;
}

/* Each sets its variant up, has `execute` run the queue, and reads what the variant recorded. */
static BatchResult (*const run_variant[])(Runner *runner, const RunPlan *plan, unsigned reports) = {
    [MIRAGE_SOURCE] = run_source,
    [MIRAGE_PHANTOM] = run_phantom,
    [MIRAGE_TAINT] = run_taint,
};

static BatchResult run_queue(Runner *runner, const RunPlan *plan, unsigned reports) {
    return runner->queued ? run_variant[plan->variant](runner, plan, reports) : (BatchResult){0};
}

BatchResult runner_run(Runner *runner, unsigned reports) {
    return run_queue(runner, &runner->plan, reports);
}

uint8_t *runner_reserve(Runner *runner, size_t capacity) {
    bool wary = runner->stats.runs < runner->wary_until && !runner->plan.full_batches;
    bool full = (wary && runner->queued >= WARY_BATCH) ||
                run_timer_fills_batch(&runner->timer, runner->queued);
    return runner->room = runner_can_run(runner) && !full
                              ? executor_reserve(runner->executor, capacity)
                              : NULL;
}

bool runner_admits(Runner *runner, Bytes mutant) {
    return runner->plan.expects_failures || failure_filter_admits(runner->filter, mutant);
}

static void commit(Runner *runner, size_t size, bool seals) {
    if (seals)
        sealer_seal(runner->sealer, runner->room, size);
    if (runner->options.known_options)
        size = known_options_tidy(runner->options.known_options, runner->room, size);
    executor_commit(runner->executor, size);
    runner->finders[runner->queued++] = FINDER_SELF;
}

void runner_commit(Runner *runner, size_t size) {
    commit(runner, size, true);
}

static bool enqueue(Runner *runner, Bytes input, bool seals) {
    if (input.size > runner->options.max_input)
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
    commit(runner, input.size, seals);
    return true;
}

void runner_add_from(Runner *runner, Bytes input, EntryFinder finder) {
    if (!enqueue(runner, input, false))
        return;
    runner->finders[runner->queued - 1] = finder;
    runner->runs_whole = true;
}

void runner_add(Runner *runner, Bytes input) {
    runner_add_from(runner, input, FINDER_SELF);
}

void runner_propose_risky(Runner *runner, Bytes input) {
    if (runner->stops < MAX_STOPS)
        enqueue(runner, input, true);
}

void runner_propose(Runner *runner, Bytes input) {
    if (runner->stops < MAX_STOPS && failure_filter_admits_aimed(runner->filter, input))
        enqueue(runner, input, true);
}

void runner_run_slow(Runner *runner, Bytes input, unsigned ms) {
    runner_run(runner, 0);
    RunTimer before = runner->timer;
    run_timer_allow(&runner->timer, ms);
    runner->edges_only = true;
    runner_add(runner, input);
    runner_run(runner, 0);
    runner->edges_only = false;
    runner->timer.slow_budget = before.slow_budget; /* the caller has paid */
    runner->timer.slow_ms = before.slow_ms;
    runner->timer.fixed_ms = before.fixed_ms;
}

void runner_trace_all(Runner *runner) {
    runner->reports = REPORT_TRACES;
}

void runner_keep(Runner *runner, Bytes input) {
    runner_run(runner, 0);
    runner->keeps = true;
    runner_add(runner, input);
    runner_run(runner, REPORT_TRACES);
    runner->keeps = false;
}

static void confirm_on_source(Runner *runner) {
    runner->plan = (RunPlan){.variant = MIRAGE_SOURCE};
    for (size_t i = 0; i < runner->unconfirmed.count; i++) {
        Bytes input = buffer_bytes(&runner->unconfirmed.items[i]);
        runner_add(runner, input);
        if (!has_runs_left(runner))
            runner->options.sink.unconfirmed(runner->options.sink.context, input);
    }
    buffer_list_free(&runner->unconfirmed);
    runner_run(runner, 0);
}

void runner_use(Runner *runner, RunPlan plan) {
    runner_run(runner, 0);
    confirm_on_source(runner);
    uint64_t now = clock_nanos();
    runner->account->nanos += now - runner->plan_start;
    runner->plan_start = now;
    runner->plan = plan;
    runner->account = account_named(
        &runner->stats, runner->search == &runner->main ? plan.account : RESTART_ACCOUNT);
    runner->timer.fixed_ms = plan.timeout_ms;
    runner->stops = 0;
}

bool runner_taint(Runner *runner, Bytes input, RunPlan plan) {
    runner_run(runner, 0);
    plan.variant = MIRAGE_TAINT;
    return enqueue(runner, input, false) && run_queue(runner, &plan, 0).count;
}
