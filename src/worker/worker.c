#include "worker/worker.h"

#include "base/clock.h"
#include "schedule/shares.h"
#include "schedule/timeout.h"
#include "stages/search.h"
#include "worker/custom_mutators.h"
#include "worker/stability.h"

#include <stdio.h>

#define STEP_NANOS (10 * NANOS_PER_MILLI)
#define MAX_OFFERS_PER_STEP 256U

typedef enum Activity {
    HAVOC,
    STUDY,
    PHANTOM,
    TRANSPLANT,
    CLIMB
} Activity;

/* What time is shared between. A turn starts in the source's lane, on its feature's account.
 * The floors are parts of the whole, and leave most to be earned. */
static const struct {
    bool (*turn)(Search *search);
    Feature feature;
    double floor;
} activities[] = {
    [HAVOC] = {havoc_stage, STAGE_HAVOC, 0.25},
    [STUDY] = {study_stage, STAGE_TAINT, 0.06},
    [PHANTOM] = {phantom_stage, STAGE_PHANTOM, 0.02},
    [TRANSPLANT] = {transplant_stage, STAGE_TRANSPLANT, 0.01},
    [CLIMB] = {climb_stage, STAGE_CLIMB, 0.03},
    {scout_stage, STAGE_TAINT, 0.1},
    {taint_stage, STAGE_TAINT, 0.01},
    {sweep_stage, STAGE_SWEEP, 0.01},
    {infer_stage, STAGE_INFER, 0.005},
    {tokens_stage, STAGE_TOKENS, 0.01},
    {lengths_stage, STAGE_LENGTHS, 0.01},
    {forced_havoc_stage, STAGE_CHECKSUMS, 0.02},
    {custom_stage, STAGE_CUSTOM, 0.25},
};

struct Worker {
    WorkerOptions options;
    Exchange *exchange;
    Search search;
    Shares shares;
    Stability stability;
    Timeout timeout;
    size_t offers_seen;
    unsigned offers_per_step;
};

static void set_shares(Worker *worker) {
    Shares *shares = &worker->shares;
    shares->count = COUNT_OF(activities);
    for (size_t i = 0; i < shares->count; i++)
        shares->items[i].floor =
            search_has(&worker->search, activities[i].feature) ? activities[i].floor : 0;
    if (worker->options.phantom_share >= 0 && shares->items[PHANTOM].floor > 0)
        shares->items[PHANTOM] =
            (Share){.floor = worker->options.phantom_share / 100.0, .fixed = true};
    if (worker->options.phantom_share == 0)
        shares->items[CLIMB].floor = 0;
}

Worker *worker_start(const WorkerOptions *options, Exchange *exchange, Error *error) {
    Worker *worker = memory_new(1, sizeof *worker);
    worker->options = *options;
    worker->options.without = feature_closure(options->without);
    worker->exchange = exchange;
    worker->offers_per_step = 1;
    Search *search = &worker->search;
    Runner *runner = &search->runner;
    search->options = &worker->options;
    search->rng = (Rng){rng_mix(options->seed) + rng_mix(options->index)};
    search->havoc = havoc_new(search_has(search, FEATURE_ADAPTIVE));
    search->learnt = dictionary_new();
    search->checksums = checksums_new();
    search->slopes = slopes_new();
    if (!runner_start(runner, &worker->options, exchange, error)) {
        worker_stop(worker);
        return NULL;
    }
    runner->stats.timeout_ms = options->executor.timeout_ms;
    search->picker = picker_new(&runner->program, runner->coverage, runner->corpus,
                                search_has(search, FEATURE_FRONTIER));
    search->started = runner_now(runner);
    set_shares(worker);
    return worker;
}

void worker_stop(Worker *worker) {
    if (!worker)
        return;
    Search *search = &worker->search;
    for (size_t i = 0; i < search->entry_notes.count; i++) {
        free(search->entry_notes.items[i].insight);
        free(search->entry_notes.items[i].frames);
    }
    for (size_t i = 0; i < search->leads.count; i++)
        buffer_free(&search->leads.items[i].input);
    for (size_t i = 0; i < search->trimmed.count; i++)
        buffer_free(&search->trimmed.items[i]);
    free(search->trimmed.items);
    free(search->entry_notes.items);
    free((void *)search->studied.items);
    free((void *)search->stepped.items);
    free(search->leads.items);
    free(search->grafts.items);
    map_free(&search->attempts);
    log_free(&search->log);
    buffer_free(&search->candidate);
    slopes_free(search->slopes);
    checksums_free(search->checksums);
    dictionary_free(search->learnt);
    havoc_free(search->havoc);
    picker_free(search->picker);
    runner_stop(&search->runner);
    free(worker);
}

static Spending spending(Runner *runner) {
    runner->spending.now = runner_now(runner);
    return runner->spending;
}

static void adapt_timeout(Worker *worker) {
    Runner *runner = &worker->search.runner;
    if (!worker->options.calibrate_timeout)
        return;
    timeout_adapt(&worker->timeout, spending(runner));
    runner->stats.timeout_ms = worker->timeout.ms;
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
    Runner *runner = &worker->search.runner;
    if (!corpus_size(runner->corpus)) {
        runner_add_offer(runner, (Offer){{0}, FROM_SEEDS});
        runner_run(runner, 0);
    }
    /* Even the empty input fails. Mutants of it may not. */
    if (!corpus_size(runner->corpus))
        corpus_add(runner->corpus, (Bytes){(const uint8_t *)"", 0}, (Trace){0}, NANOS_PER_MILLI);
    worker->timeout =
        timeout_start(spending(runner), usual_nanos(runner->corpus),
                      worker->options.executor.timeout_ms, worker->options.repeatable);
    adapt_timeout(worker);
    runner->stats.seeded = true;
}

/* This worker may not have met inputs as slow as others keep. */
static void begin_offers(Worker *worker) {
    runner_begin_turn(&worker->search.runner);
    worker->search.runner.timeout_ms = worker->options.executor.timeout_ms;
}

/* Inputs from elsewhere may hang, so a step takes more of them only while they are quick. */
static void run_offers(Worker *worker, unsigned count) {
    Runner *runner = &worker->search.runner;
    uint64_t start = runner_now(runner);
    runner_run(runner, 0);
    runner->timeout_ms = 0;
    if (runner_now(runner) - start > STEP_NANOS)
        worker->offers_per_step = MAX(count / 4, 1);
    else if (count == worker->offers_per_step)
        worker->offers_per_step = MIN(count * 2, MAX_OFFERS_PER_STEP);
}

/* What a peer proposes is judged like a mutant. One that was not run stays unjudged. Returns
 * whether there was any. */
static bool take_proposals(Worker *worker) {
    Runner *runner = &worker->search.runner;
    Port *port = exchange_port(worker->exchange);
    /* In a cluster, an entry's finder studies it. */
    int finder = (int)(worker->options.team ? worker->options.count : worker->options.index);
    unsigned taken = 0;
    begin_offers(worker);
    for (Bytes input; taken < worker->offers_per_step && runner_can_run(runner) &&
                      port_borrow(port, worker->options.index, &input);
         taken++)
        runner_add_offer(runner, (Offer){input, finder});
    run_offers(worker, taken);
    if (!taken)
        return false;
    if (!runner->interrupted && !runner->error.message[0])
        port_judged(port, worker->options.index);
    return true;
}

/* Other workers' entries wait until the seeds are done, or a fast worker would keep a slow one
 * seeding. In a cluster they may be all the seeds that there are. */
static bool is_due(const Worker *worker, Offer offer) {
    return worker->search.runner.stats.seeded || offer.finder == FROM_SEEDS ||
           (worker->options.team && team_catching_up(worker->options.team));
}

/* Returns whether more offers are waiting. */
static bool take_offers(Worker *worker) {
    Runner *runner = &worker->search.runner;
    runner_switch(runner, STAGE_SEEDS, LANE_SOURCE);
    Offer offer;
    unsigned taken = 0;
    begin_offers(worker);
    for (; taken < worker->offers_per_step && runner_can_run(runner) &&
           exchange_offer(worker->exchange, worker->offers_seen, &offer);
         worker->offers_seen++) {
        if (!is_due(worker, offer))
            break;
        if (offer.finder != (int)worker->options.index) {
            runner_add_offer(runner, offer);
            taken++;
        }
    }
    run_offers(worker, taken);
    if (!runner->stats.seeded)
        runner->stats.seeds_run = worker->offers_seen;
    return exchange_offer(worker->exchange, worker->offers_seen, &offer) && is_due(worker, offer);
}

/* What the timeout stopped, and triage has seen to its end, may have new code behind it. */
static void take_slow_input(Worker *worker) {
    Runner *runner = &worker->search.runner;
    Buffer *input = &worker->search.candidate;
    uint64_t nanos;
    if (!runner_can_run(runner) ||
        !triage_take_slow(exchange_triage(worker->exchange), input, &nanos))
        return;
    if (worker->options.calibrate_timeout)
        timeout_note_slow(&worker->timeout, spending(runner), nanos);
    runner_run_slow(runner, buffer_bytes(input), (unsigned)(nanos / NANOS_PER_MILLI));
}

static bool take_turn(Worker *worker) {
    Search *search = &worker->search;
    Runner *runner = &search->runner;
    uint32_t idle = 0;
    for (;;) {
        size_t next = shares_next(&worker->shares, idle);
        if (next == worker->shares.count)
            return false;
        uint64_t start = runner_now(runner);
        double before = runner->reward;
        runner_switch(runner, activities[next].feature, LANE_SOURCE);
        runner_begin_turn(runner);
        uint64_t runs = runner->stats.runs;
        bool busy = activities[next].turn(search);
        runner_switch(runner, activities[next].feature, LANE_SOURCE);
        if (runner_can_run(runner) && (!busy || runs == runner->stats.runs)) {
            idle |= 1U << next;
            continue;
        }
        repair_suspects(search);
        stability_check(&worker->stability, runner);
        adapt_timeout(worker);
        double reward = runner->reward - before;
        shares_spend(&worker->shares, next, idle, (double)(runner_now(runner) - start), reward);
        if (next == TRANSPLANT)
            shares_credit(&worker->shares, PHANTOM, reward);
        return true;
    }
}

/* To a host that joins late, what the cluster has found already are seeds. */
static bool is_catching_up(Worker *worker) {
    /* Asked before the port is, so that nothing arrives in between. */
    bool more = team_catching_up(worker->options.team);
    if (worker->options.team && take_proposals(worker))
        return true;
    if (more)
        nanosleep(&(struct timespec){.tv_nsec = NANOS_PER_MILLI}, NULL);
    return more;
}

bool worker_step(Worker *worker, uint64_t run_limit, Error *error) {
    Runner *runner = &worker->search.runner;
    runner->run_limit = runner->stats.seeded ? run_limit : UINT64_MAX;
    bool waiting = take_offers(worker);
    if (!runner->stats.seeded && !waiting && runner_can_run(runner)) {
        if (!is_catching_up(worker))
            finish_seeding(worker);
    } else if (!waiting && !take_proposals(worker)) {
        take_slow_input(worker);
        if (triage_wants_history(exchange_triage(worker->exchange)))
            executor_remember_more(runner->executor);
        uint64_t end = clock_nanos() + STEP_NANOS;
        while (runner_can_run(runner) && clock_nanos() < end)
            if (!take_turn(worker))
                return error_set(error,
                                 "no stage has anything left to do: leave havoc out of --without");
    }
    *error = runner->error;
    return !error->message[0];
}

void worker_interrupt(Worker *worker) {
    worker->search.runner.interrupted = true;
    executor_interrupt(worker->search.runner.executor);
    custom_interrupt(worker->search.runner.custom);
}

const WorkerStats *worker_stats(Worker *worker) {
    Runner *runner = &worker->search.runner;
    WorkerStats *stats = &runner->stats;
    const char *reason = executor_fallback_reason(runner->executor);
    stats->edges = coverage_edge_count(runner->coverage);
    stats->edges_total = runner->program.edge_count;
    stats->edges_unstable = coverage_unstable_count(runner->coverage);
    stats->sites = runner->program.site_count;
    stats->sites_hoisted = runner->program.hoisted_count;
    stats->donors = runner->donors ? donors_count(runner->donors) : 0;
    stats->outgrown = executor_outgrown(runner->executor);
    stats->executor = executor_kind(runner->executor);
    snprintf(stats->fallback_reason, sizeof stats->fallback_reason, "%s", reason ? reason : "");
    return stats;
}
