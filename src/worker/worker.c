#include "worker/worker.h"

#include "aim/aim.h"
#include "aim/entry_order.h"
#include "aim/removed_code.h"
#include "argv/known_options.h"
#include "base/clock.h"
#include "baseline/baseline.h"
#include "stages/stage_set.h"
#include "store/options/learnt_options.h"
#include "worker/restarts.h"
#include "worker/retirement.h"

#include <stdio.h>

#define STEP_NANOS (10 * NANOS_PER_MILLI)
#define MAX_OFFERS_PER_STEP 256U
/* A shorter lull says little, and a short campaign has no time for a restart to catch up. */
#define PLATEAU_NANOS (60 * NANOS_PER_SECOND)
#define LEAST_RETIRED_BYTES ((size_t)8 << 20)

struct Worker {
    WorkerOptions options;
    Exchange *exchange;
    Executor *executor;
    CustomMutators *custom;
    KnownOptions *known_options;
    Runner *runner;
    StageSet *stages;
    Restarts *restarts; /* or NULL */
    Retirement retirement;
    Timeout timeout;
    WorkerStats stats;
    size_t offers_seen;
    unsigned offers_per_step;
    Buffer slow_input;
    BaseCommand base;
    RemovedCode *removed; /* NULL without a change and its base */
};

static void sample_runs(void *context, const Run *runs, size_t count) {
    const Worker *worker = context;
    checker_sample(worker->options.checker, runs, count);
}

static void publish_entry(void *context, Bytes *input, Error *error) {
    const Worker *worker = context;
    triage_note_entry(exchange_triage(worker->exchange));
    exchange_publish(worker->exchange, worker->options.index, input, error);
}

static void submit_failure(void *context, const Run *run, uint64_t novelty, Error *error) {
    const Worker *worker = context;
    triage_submit(exchange_triage(worker->exchange), (FailedRun){.run = run, .novelty = novelty},
                  error);
}

static void propose_failure(void *context, Bytes input) {
    const Worker *worker = context;
    triage_propose(exchange_triage(worker->exchange), input);
}

static void note_passed(void *context, uint64_t key) {
    const Worker *worker = context;
    exchange_note_passed(worker->exchange, key);
}

static void share_donor(void *context, uint32_t counter, Bytes input) {
    const Worker *worker = context;
    team_give_donor(worker->options.team, counter, input);
}

static bool start_runner(Worker *worker, Error *error) {
    const WorkerOptions *options = &worker->options;
    worker->executor = executor_start(&options->executor, error);
    if (worker->executor)
        worker->custom =
            custom_mutators_start(worker->executor, &options->executor, options->mutators,
                                  options->seed + options->index, error);
    if (!worker->custom)
        return false;
    if (options->known_options)
        worker->known_options = known_options_copy(options->known_options);
    RunnerOptions runner = {.max_input = options->executor.max_input,
                            .form = options->executor.form,
                            .timeout_ms = options->executor.timeout_ms,
                            .index = options->index,
                            .count = options->count,
                            .repeatable = options->repeatable,
                            .tables = !(options->without & technique_set("tables")),
                            .donors = !(options->without & technique_set("phantom")),
                            .aim = options->aim,
                            .known_options = worker->known_options,
                            .inputs = exchange_inputs(worker->exchange),
                            .traces = options->executor.pool,
                            .program = options->program,
                            .run_batch = custom_mutators_run,
                            .run_context = worker->custom,
                            .sink = {.context = worker,
                                     .ran = sample_runs,
                                     .found = publish_entry,
                                     .failed = submit_failure,
                                     .unconfirmed = propose_failure,
                                     .passed = note_passed,
                                     .donated = share_donor}};
    worker->runner = runner_start(worker->executor, &runner, error);
    return worker->runner;
}

static bool offered_input(void *exchange, size_t index, Bytes *input) {
    Offer offer = {0};
    bool is_there = exchange_offer(exchange, index, &offer);
    *input = offer.input;
    return is_there;
}

static void open_removed_code(Worker *worker) {
    const TriageOptions *triage = triage_options(exchange_triage(worker->exchange));
    if (!worker->options.aim || !triage->baseline || !triage->baseline->builds.count ||
        worker->options.without & technique_set("aim"))
        return;
    const BaseBuild *build = baseline_choose_like(triage->baseline, &triage->target);
    base_command_make(&worker->base, build, &triage->target);
    if (!build->is_plain)
        worker->removed =
            removed_code_open(aim_change(worker->options.aim), &worker->base.binary.executor,
                              (InputSource){offered_input, worker->exchange});
}

Worker *worker_start(const WorkerOptions *options, Exchange *exchange, Error *error) {
    Worker *worker = memory_new(1, sizeof *worker);
    worker->options = *options;
    worker->options.without = technique_closure(options->without);
    worker->exchange = exchange;
    worker->offers_per_step = 1;
    if (!start_runner(worker, error)) {
        worker_stop(worker);
        return NULL;
    }
    open_removed_code(worker);
    StageSetOptions stages = {.without = worker->options.without,
                              .phantom_share = options->phantom_share,
                              .seed = rng_mix(options->seed) + rng_mix(options->index),
                              .dictionary = options->dictionary,
                              .custom = worker->custom,
                              .removed = worker->removed,
                              .team = options->team};
    worker->stages = stage_set_new(worker->runner, &stages);
    /* An aim has its own use for a plateau, and custom mutators know entries by their numbers. */
    if (!options->aim && !custom_mutators_can(worker->custom, MIRAGE_MUTATES) &&
        !(worker->options.without & technique_set(RESTART_ACCOUNT)))
        worker->restarts = restarts_new(worker->runner, worker->stages, &stages, PLATEAU_NANOS);
    worker->retirement =
        (Retirement){.space = exchange_inputs(exchange), .least_bytes = LEAST_RETIRED_BYTES};
    return worker;
}

void worker_stop(Worker *worker) {
    if (!worker)
        return;
    restarts_free(worker->restarts);
    stage_set_free(worker->stages);
    removed_code_close(worker->removed);
    base_command_free(&worker->base);
    runner_stop(worker->runner);
    known_options_free(worker->known_options);
    custom_mutators_stop(worker->custom);
    executor_stop(worker->executor);
    buffer_free(&worker->slow_input);
    free(worker);
}

static void adapt_timeout(Worker *worker) {
    Runner *runner = worker->runner;
    if (!worker->options.calibrate_timeout)
        return;
    timeout_adapt(&worker->timeout, runner_spending(runner));
    runner_set_timeout(runner, worker->timeout.ms);
}

static int compare_nanos(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* What all but the slowest tenth of the entries take. Those are marked as slow. */
static uint64_t usual_nanos(const Corpus *corpus) {
    size_t count = corpus_size(corpus);
    uint64_t *nanos = memory_new(count, sizeof *nanos);
    for (size_t i = 0; i < count; i++)
        nanos[i] = corpus_entry(corpus, i)->nanos;
    qsort(nanos, count, sizeof *nanos, compare_nanos);
    uint64_t usual = nanos[(count - 1) * 9 / 10];
    free(nanos);
    for (size_t i = 0; i < count; i++) {
        Entry *entry = corpus_entry(corpus, i);
        entry->slow_ms = entry->nanos > usual ? (uint32_t)(entry->nanos / NANOS_PER_MILLI) : 0;
    }
    return usual;
}

static void finish_seeding(Worker *worker) {
    Runner *runner = worker->runner;
    if (!corpus_size(runner_corpus(runner))) {
        runner_add_from(runner, (Bytes){0}, FINDER_NONE);
        runner_run(runner, 0);
    }
    /* Even the empty input fails. Mutants of it may not. */
    if (!corpus_size(runner_corpus(runner)))
        corpus_add(runner_corpus(runner), (Bytes){(const uint8_t *)"", 0}, (Trace){0},
                   NANOS_PER_MILLI);
    worker->timeout =
        timeout_start(runner_spending(runner), usual_nanos(runner_corpus(runner)),
                      worker->options.executor.timeout_ms, worker->options.repeatable);
    adapt_timeout(worker);
    runner_end_seeding(runner);
    /* The seeds that are no entries are about to be freed. */
    removed_code_catch_up(worker->removed);
    CorpusBytes bytes = corpus_bytes(runner_corpus(runner));
    size_t held = input_space_in_memory(worker->retirement.space);
    worker->retirement.unused_bytes = held - MIN(held, bytes.favoured + bytes.covered);
    worker->stats.seeded = true;
}

/* This worker may not have met inputs as slow as others keep. */
static void begin_offers(Worker *worker) {
    runner_use(worker->runner, (RunPlan){.account = SEEDS_ACCOUNT,
                                         .timeout_ms = worker->options.executor.timeout_ms,
                                         .full_batches = true});
    runner_begin_turn(worker->runner);
}

/* Inputs from elsewhere may hang, so a step takes more of them only while they are quick. */
static void run_offers(Worker *worker, unsigned count) {
    Runner *runner = worker->runner;
    uint64_t start = runner_now(runner);
    runner_use(runner, (RunPlan){.account = SEEDS_ACCOUNT});
    if (runner_now(runner) - start > STEP_NANOS)
        worker->offers_per_step = MAX(count / 4, 1);
    else if (count == worker->offers_per_step)
        worker->offers_per_step = MIN(count * 2, MAX_OFFERS_PER_STEP);
}

/* What a peer proposes is judged like a mutant. One that was not run stays unjudged. Returns
 * whether there was any. */
static bool take_proposals(Worker *worker) {
    Runner *runner = worker->runner;
    PeerQueue *peer_queue = exchange_peer_queue(worker->exchange);
    /* In a cluster, an entry's finder studies it. */
    EntryFinder finder = worker->options.team ? FINDER_OTHER : FINDER_SELF;
    unsigned taken = 0;
    begin_offers(worker);
    for (Bytes input; taken < worker->offers_per_step && runner_can_run(runner) &&
                      peer_queue_borrow(peer_queue, worker->options.index, &input);
         taken++)
        runner_add_from(runner, input, finder);
    run_offers(worker, taken);
    if (!taken)
        return false;
    if (!runner_is_interrupted(runner) && !runner_error(runner)->message[0])
        peer_queue_judged(peer_queue, worker->options.index);
    return true;
}

/* Other workers' entries wait until the seeds are done, or a fast worker would keep a slow one
 * seeding. In a cluster they may be all the seeds that there are. */
static bool is_due(const Worker *worker, Offer offer) {
    return worker->stats.seeded || offer.finder == FROM_SEEDS ||
           (worker->options.team && team_catching_up(worker->options.team));
}

/* Returns whether more offers are waiting. */
static bool take_offers(Worker *worker) {
    Runner *runner = worker->runner;
    Offer offer;
    unsigned taken = 0;
    begin_offers(worker);
    for (; taken < worker->offers_per_step && runner_can_run(runner) &&
           exchange_offer(worker->exchange, worker->offers_seen, &offer);
         worker->offers_seen++) {
        if (!is_due(worker, offer))
            break;
        if (offer.finder != (int)worker->options.index) {
            runner_add_from(runner, offer.input,
                            offer.finder == FROM_SEEDS ? FINDER_NONE : FINDER_OTHER);
            taken++;
        }
    }
    run_offers(worker, taken);
    if (!worker->stats.seeded)
        worker->stats.seeds_run = worker->offers_seen;
    return exchange_offer(worker->exchange, worker->offers_seen, &offer) && is_due(worker, offer);
}

static void tolerate_ignored(Worker *worker) {
    Tolerated tolerated = triage_tolerated(exchange_triage(worker->exchange));
    executor_tolerate(worker->executor, &tolerated);
}

/* What the timeout stopped, and triage has seen to its end, may have new code behind it. */
static void take_slow_input(Worker *worker) {
    Runner *runner = worker->runner;
    Buffer *input = &worker->slow_input;
    uint64_t nanos;
    if (!runner_can_run(runner) ||
        !triage_take_slow(exchange_triage(worker->exchange), input, &nanos))
        return;
    if (worker->options.calibrate_timeout)
        timeout_note_slow(&worker->timeout, runner_spending(runner), nanos);
    runner_run_slow(runner, buffer_bytes(input), (unsigned)(nanos / NANOS_PER_MILLI));
}

/* To a host that joins late, what the cluster has found already are seeds. */
static bool is_catching_up(Worker *worker) {
    /* Asked before the peer queue is, so that nothing arrives in between. */
    bool more = team_catching_up(worker->options.team);
    if (worker->options.team && take_proposals(worker))
        return true;
    if (more)
        nanosleep(&(struct timespec){.tv_nsec = NANOS_PER_MILLI}, NULL);
    return more;
}

/* Returns false if no stage has work. Steps go by the wall clock, so nothing that changes the
 * search may wait for their end. */
static bool take_turn(Worker *worker) {
    if (retirement_step(&worker->retirement, runner_corpus(worker->runner)))
        stage_set_drop_retired(worker->stages);
    return worker->restarts ? restarts_take_turn(worker->restarts)
                            : stage_set_take_turn(worker->stages);
}

bool worker_step(Worker *worker, uint64_t run_limit, Error *error) {
    Runner *runner = worker->runner;
    runner_limit_runs(runner, worker->stats.seeded ? run_limit : UINT64_MAX);
    tolerate_ignored(worker);
    bool waiting = take_offers(worker);
    if (!worker->stats.seeded && !waiting && runner_can_run(runner)) {
        if (!is_catching_up(worker))
            finish_seeding(worker);
    } else if (!waiting && !take_proposals(worker)) {
        take_slow_input(worker);
        if (triage_wants_history(exchange_triage(worker->exchange)))
            executor_remember_more(worker->executor);
        uint64_t end = clock_nanos() + STEP_NANOS;
        while (runner_can_run(runner) && clock_nanos() < end) {
            if (!take_turn(worker))
                return error_set(error,
                                 "no stage has anything left to do: leave havoc out of --without");
            adapt_timeout(worker);
        }
    }
    *error = *runner_error(runner);
    return !error->message[0];
}

void worker_interrupt(Worker *worker) {
    runner_interrupt(worker->runner);
    custom_mutators_interrupt(worker->custom);
}

void worker_save_reach(const Worker *worker, Store *store) {
    if (worker->stats.seeded)
        entry_order_remember(store, runner_program(worker->runner), runner_corpus(worker->runner));
}

void worker_save_options(const Worker *worker, Store *store) {
    if (!worker->known_options)
        return;
    Buffer text = {0};
    known_options_describe(worker->known_options, &text);
    learnt_options_save(store, buffer_bytes(&text));
    buffer_free(&text);
}

const WorkerStats *worker_stats(Worker *worker) {
    Runner *runner = worker->runner;
    WorkerStats *stats = &worker->stats;
    const char *reason = executor_fallback_reason(worker->executor);
    stats->runner = *runner_stats(runner);
    stats->timeout_ms = runner_timeout_ms(runner);
    stats->edges = coverage_edge_count(runner_coverage(runner));
    stats->edges_total = runner_program(runner)->edge_count;
    stats->edges_unstable = coverage_unstable_count(runner_coverage(runner));
    stats->sites = runner_program(runner)->site_count;
    stats->sites_hoisted = runner_program(runner)->hoisted_count;
    if (runner_donors(runner)) {
        stats->donors = donors_count(runner_donors(runner));
        stats->transplants = donors_transplants(runner_donors(runner));
    }
    stats->outgrown = executor_outgrown(worker->executor);
    stats->executor = executor_kind(worker->executor);
    snprintf(stats->fallback_reason, sizeof stats->fallback_reason, "%s", reason ? reason : "");
    return stats;
}
