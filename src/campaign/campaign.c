#include "campaign/campaign.h"

#include "base/clock.h"
#include "base/rng.h"
#include "campaign/cores.h"
#include "campaign/totals.h"
#include "checker/checker.h"
#include "runner/shared_program.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* A worker's thread. */
typedef struct WorkerThread {
    Campaign *campaign;
    WorkerOptions options;
    uint64_t max_runs;
    pthread_t id;
    bool failed;
    Error error;

    pthread_mutex_t lock;
    Worker *worker;    /* while it can be interrupted */
    WorkerStats stats; /* as of its last step */
} WorkerThread;

struct Campaign {
    CampaignOptions options;
    Store *store;
    Triage *triage;
    Exchange *exchange;
    BytePool *pool;
    SharedProgram *program;
    Status earlier; /* what the output folder had counted before this start */
    uint64_t started;
    _Atomic uint64_t ended; /* when the last worker stopped fuzzing */
    uint64_t seeded;        /* when the seeds were dropped, or 0 */
    atomic_bool stopping, hurried, failed, expired;
    atomic_uint using_seeds;      /* workers that, or whose checkers, have yet to see them all */
    atomic_uint fuzzing, working; /* workers that have yet to stop, and threads to end */
    Core *cores;
    WorkerThread *threads;
    unsigned thread_count; /* that have a thread */
};

static uint64_t nanos_left(const Campaign *campaign) {
    uint64_t limit = campaign->options.max_nanos;
    return campaign->expired ? 0 : limit - MIN(clock_nanos() - campaign->started, limit);
}

static bool is_time_up(const Campaign *campaign) {
    return nanos_left(campaign) == 0;
}

static bool has_its_bug(const Campaign *campaign) {
    return campaign->options.stop_on_bug && triage_has_confirmed(campaign->triage);
}

static bool should_stop(const Campaign *campaign) {
    return campaign->stopping || is_time_up(campaign) || has_its_bug(campaign);
}

/* Returns whether the worker has more to do. */
static bool publish_stats(WorkerThread *thread, Worker *worker) {
    const WorkerStats *stats = worker_stats(worker);
    pthread_mutex_lock(&thread->lock);
    thread->stats = *stats;
    pthread_mutex_unlock(&thread->lock);
    return !stats->seeded || stats->runner.runs < thread->max_runs;
}

/* The first worker sees to it before it fuzzes. A bug that is left in doubt counts as present. */
static bool recheck_bugs(WorkerThread *thread) {
    Campaign *campaign = thread->campaign;
    while (thread->options.index == 0 && triage_needs_recheck(campaign->triage) &&
           !should_stop(campaign))
        if (!triage_recheck(campaign->triage, &thread->error))
            return false;
    return true;
}

static void publish_worker(WorkerThread *thread, Worker *worker) {
    pthread_mutex_lock(&thread->lock);
    thread->worker = worker;
    pthread_mutex_unlock(&thread->lock);
}

/* Judged only now, since a seed may load the one library that is instrumented. */
static bool end_seeding(WorkerThread *thread, const WorkerStats *stats) {
    if (stats->edges_total == 0)
        return error_set(&thread->error,
                         "%s has no instrumented code: compile its sources with mirage-cc, check "
                         "any allow list, or give a seed that makes it load such code",
                         thread->options.executor.argv[0]);
    if (!stats->edges && stats->runner.passed && strcmp(stats->executor, "afl") == 0)
        return error_set(&thread->error,
                         "%s records no coverage: if it was built with AFL_LLVM_ONLY_FSRV, give it "
                         "to --check, and otherwise check its allow list",
                         thread->options.executor.argv[0]);
    return triage_confirm_seeds_within(thread->campaign->triage, nanos_left(thread->campaign),
                                       &thread->error);
}

static bool fuzz(WorkerThread *thread, Worker *worker, Checker *checker) {
    Campaign *campaign = thread->campaign;
    Error *error = &thread->error;
    publish_stats(thread, worker);
    bool ok = recheck_bugs(thread), uses_seeds = true;
    while (publish_stats(thread, worker) && ok && !should_stop(campaign)) {
        bool seeding = !thread->stats.seeded;
        ok = worker_step(worker, thread->max_runs, error) &&
             (should_stop(campaign) || triage_catch_up(campaign->triage, error));
        if (!ok || !worker_stats(worker)->seeded)
            continue;
        ok =
            (!seeding || end_seeding(thread, worker_stats(worker))) && checker_step(checker, error);
        if (uses_seeds && !checker_needs_seeds(checker)) {
            uses_seeds = false;
            campaign->using_seeds--;
        }
    }
    if (!ok || campaign->hurried || has_its_bug(campaign) || !thread->stats.seeded)
        return ok;
    ok = checker_finish(checker, is_time_up(campaign), error);
    if (uses_seeds && !checker_needs_seeds(checker))
        campaign->using_seeds--;
    return ok;
}

static bool work(WorkerThread *thread) {
    Campaign *campaign = thread->campaign;
    Checker *checker = checker_new(campaign->triage, campaign->exchange, thread->options.index);
    thread->options.checker = checker;
    Worker *worker = worker_start(&thread->options, campaign->exchange, &thread->error);
    publish_worker(thread, worker);
    bool ok = worker && fuzz(thread, worker, checker);
    publish_worker(thread, NULL);
    if (ok && thread->options.index == 0) {
        worker_save_reach(worker, campaign->store);
        worker_save_options(worker, campaign->store);
    }
    worker_stop(worker);
    checker_free(checker);
    return ok;
}

static bool wind_up(Campaign *campaign, Error *error) {
    return (campaign->hurried || triage_wind_up(campaign->triage, is_time_up(campaign), error)) &&
           triage_finish(campaign->triage, error);
}

/* The last worker to stop winds up the triage, so that the caller's thread never waits for a run.
 */
static void *run_thread(void *argument) {
    WorkerThread *thread = argument;
    Campaign *campaign = thread->campaign;
    core_enter(&campaign->cores[thread->options.index]);
    thread->failed = !work(thread);
    if (thread->failed)
        campaign->failed = campaign->stopping = true;
    if (--campaign->fuzzing == 0) {
        campaign->ended = clock_nanos();
        if (!campaign->failed)
            thread->failed = !wind_up(campaign, &thread->error);
    }
    campaign->working--;
    return NULL;
}

static bool start_thread(Campaign *campaign, unsigned index, Error *error) {
    const CampaignOptions *options = &campaign->options;
    WorkerThread *thread = &campaign->threads[index];
    thread->campaign = campaign;
    thread->options = options->worker;
    thread->options.index = index;
    thread->options.executor.pool = campaign->pool;
    thread->options.program = campaign->program;
    /* The earlier runs are mixed in, or a resume with one seed would repeat its own mutations. */
    thread->options.seed =
        rng_mix(rng_mix(rng_mix(options->worker.seed) + campaign->earlier.runs) + index);
    unsigned count = options->worker.count;
    thread->max_runs = options->max_runs == NO_LIMIT
                           ? NO_LIMIT
                           : options->max_runs / count + (index < options->max_runs % count);
    pthread_mutex_init(&thread->lock, NULL);
    campaign->working++;
    errno = pthread_create(&thread->id, NULL, run_thread, thread);
    if (errno == 0) {
        campaign->thread_count++;
        return true;
    }
    campaign->working--;
    return error_system(error, "cannot start worker %u of %u (try a lower -j)", index + 1, count);
}

Campaign *campaign_start(const CampaignOptions *options, Store *store, Error *error) {
    Triage *triage = triage_start(&options->triage, store, error);
    if (!triage)
        return NULL;
    for (size_t i = 0; options->early_failures && i < options->early_failures->count; i++)
        triage_add_early(triage, &options->early_failures->items[i]);
    unsigned count = options->worker.count;
    Campaign *campaign = memory_new(1, sizeof *campaign);
    campaign->options = *options;
    campaign->fuzzing = campaign->using_seeds = count;
    campaign->store = store;
    campaign->triage = triage;
    campaign->exchange = exchange_new(options->seeds, store, triage);
    campaign->pool = byte_pool_new();
    campaign->program = shared_program_new(campaign->pool);
    campaign->threads = memory_new(count, sizeof *campaign->threads);
    campaign->cores = memory_new(count, sizeof *campaign->cores);
    status_load(store, &campaign->earlier);
    cores_claim(campaign->cores, count);
    campaign->started = clock_nanos();
    for (unsigned i = 0; i < count; i++) {
        if (!start_thread(campaign, i, error)) {
            Error later;
            campaign_finish(campaign, &later);
            campaign_free(campaign);
            return NULL;
        }
    }
    return campaign;
}

PeerQueue *campaign_peer_queue(Campaign *campaign) {
    return exchange_peer_queue(campaign->exchange);
}

Triage *campaign_triage(Campaign *campaign) {
    return campaign->triage;
}

PhantomOutcomes *campaign_passed(Campaign *campaign) {
    return exchange_passed(campaign->exchange);
}

static Status add_up_workers(Campaign *campaign) {
    Status status = totals_begin(&campaign->earlier);
    for (unsigned i = 0; i < campaign->thread_count; i++) {
        WorkerThread *thread = &campaign->threads[i];
        pthread_mutex_lock(&thread->lock);
        WorkerStats stats = thread->stats;
        pthread_mutex_unlock(&thread->lock);
        totals_add(&status, &stats);
    }
    return status;
}

uint64_t campaign_runs(Campaign *campaign) {
    return add_up_workers(campaign).runs - campaign->earlier.runs;
}

static void stop_workers(Campaign *campaign) {
    campaign->stopping = true;
    for (unsigned i = 0; i < campaign->thread_count; i++) {
        WorkerThread *thread = &campaign->threads[i];
        pthread_mutex_lock(&thread->lock);
        if (thread->worker)
            worker_interrupt(thread->worker);
        pthread_mutex_unlock(&thread->lock);
    }
}

static bool has_idled(const Campaign *campaign) {
    uint64_t limit = campaign->options.max_idle_nanos;
    uint64_t last_find = exchange_last_find(campaign->exchange);
    return limit && campaign->seeded && clock_nanos() - MAX(campaign->seeded, last_find) >= limit;
}

bool campaign_poll(Campaign *campaign) {
    if (!campaign->seeded && !campaign->using_seeds) {
        campaign->seeded = clock_nanos();
        exchange_drop_seeds(campaign->exchange);
    }
    if (has_idled(campaign))
        campaign_expire(campaign);
    if (campaign->failed)
        campaign_interrupt(campaign);
    else if (should_stop(campaign))
        stop_workers(campaign);
    return campaign->working > 0;
}

void campaign_expire(Campaign *campaign) {
    campaign->expired = true;
}

void campaign_interrupt(Campaign *campaign) {
    /* Once only, or it would also cut short the last moment that waiting crashes get. */
    if (!atomic_exchange(&campaign->hurried, true))
        triage_interrupt(campaign->triage);
    stop_workers(campaign);
}

static double seconds_at(const Campaign *campaign, uint64_t time) {
    return (double)(time - campaign->started) / (double)NANOS_PER_SECOND;
}

static void survey_time(const Campaign *campaign, Status *status) {
    uint64_t last_find = exchange_last_find(campaign->exchange);
    uint64_t ended = campaign->ended;
    double seconds = seconds_at(campaign, ended ? ended : clock_nanos());
    if (last_find)
        status->last_find_seconds = campaign->earlier.seconds + seconds_at(campaign, last_find);
    status->seconds += seconds;
    status->runs_per_second = (double)(status->runs - campaign->earlier.runs) / MAX(seconds, 1e-9);
    status->running = true;
    status->updated = (uint64_t)time(NULL);
}

void campaign_survey(Campaign *campaign, Status *status, BugList *bugs) {
    *status = add_up_workers(campaign);
    survey_time(campaign, status);
    status->workers = campaign->thread_count;
    status->seed = campaign->options.worker.seed;
    status->seeds = campaign->options.seeds->inputs.count;
    status->corpus = exchange_corpus_size(campaign->exchange);

    TriageCounts counts = triage_counts(campaign->triage);
    status->findings += counts.findings;
    status->findings_unconfirmed += counts.unconfirmed;
    status->findings_pending = counts.pending;
    status->check_runs += counts.check_runs;
    triage_list(campaign->triage, bugs);
    bug_count_all(bugs, status);
}

bool campaign_has_fuzzed(Campaign *campaign, Error *error) {
    uint64_t passed = 0, mutants = 0;
    for (unsigned i = 0; i < campaign->thread_count; i++) {
        const WorkerStats *stats = &campaign->threads[i].stats;
        passed += stats->runner.passed;
        mutants += stats->runner.runs - stats->runner.stages[0].runs; /* the seeds' account */
    }
    Status status = add_up_workers(campaign);
    if (!status.seeded)
        return error_set(error,
                         "nothing was fuzzed: the --time ran out after %" PRIu64 " of the %zu "
                         "seeds and entries. Give more time, or fewer ('mirage cmin')",
                         status.seeds_run, campaign->options.seeds->inputs.count);
    if (!mutants && is_time_up(campaign) && campaign->options.max_runs == NO_LIMIT)
        return error_set(error, "nothing was fuzzed: the seeds took all of the --time. Give more");
    return passed || !mutants ||
           error_set(error, "nothing was fuzzed: every run failed, was stopped, or was rejected by "
                            "the harness. Give a seed that the target accepts");
}

bool campaign_is_done_with_seeds(const Campaign *campaign) {
    return !campaign->using_seeds;
}

bool campaign_finish(Campaign *campaign, Error *error) {
    if (campaign->working > 0)
        campaign_interrupt(campaign);
    bool ok = true;
    for (unsigned i = 0; i < campaign->thread_count; i++) {
        const WorkerThread *thread = &campaign->threads[i];
        pthread_join(thread->id, NULL);
        if (ok && thread->failed) {
            *error = thread->error;
            ok = false;
        }
    }
    return ok;
}

void campaign_free(Campaign *campaign) {
    for (unsigned i = 0; i < campaign->thread_count; i++)
        pthread_mutex_destroy(&campaign->threads[i].lock);
    for (unsigned i = 0; i < campaign->options.worker.count; i++)
        core_release(&campaign->cores[i]);
    exchange_free(campaign->exchange);
    triage_free(campaign->triage);
    shared_program_free(campaign->program);
    byte_pool_free(campaign->pool);
    free(campaign->cores);
    free(campaign->threads);
    free(campaign);
}
