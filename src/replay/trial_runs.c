#include "replay/trial_runs.h"

#include "base/clock.h"
#include "executor/server/servers.h"

#include <limits.h>

/* No further input is begun after this long. */
#define PATIENCE (2 * NANOS_PER_SECOND)
/* What the start meets, every run has met. */
#define AT_START UINT_MAX

typedef struct TrialJob {
    TrialRuns *trial;
    Fresh *fresh;
    const Bytes *inputs;
    size_t count;
    EarlyFailures *failures;
    PathList lasting; /* what a harness leaves after a good run, and may count on in the next */
} TrialJob;

static bool was_made(const Denial *denial) {
    return denial->kind == DENIAL_SHARED && denial->is_new;
}

static void remove_files_of_run(TrialJob *job, bool may_last) {
    const Denials *denials = &job->trial->denials;
    for (size_t i = 0; i < denials->count; i++) {
        const Denial *denial = &denials->list[i];
        if (!was_made(denial) || denial->runs == AT_START || !file_exists(denial->path))
            continue;
        if (may_last)
            LIST_ADD(&job->lasting, memory_format("%s", denial->path));
        scratch_remove_tree(denial->path);
    }
}

/* A run that was denied something may pass once it is given that. */
static void note_failure(const TrialJob *job, unsigned number, const FreshRun *run) {
    const Denials *denials = &job->trial->denials;
    bool wanted = run->status == RUN_CRASH || (run->status > RUN_CRASH && number + 1 == job->count);
    for (size_t i = 0; i < denials->count; i++)
        wanted &= !(denials->list[i].runs >> number & 1);
    if (wanted)
        early_failures_add(job->failures, job->inputs[number], run);
}

/* Returns whether it broke no limit. */
static bool record_run(TrialJob *job, unsigned number, const FreshRun *run) {
    TrialRuns *trial = job->trial;
    note_failure(job, number, run);
    bool succeeded = run->status <= RUN_REJECTED && !run->exit_code;
    const MirageLane *lane = &fresh_servers(job->fresh)->channel->lanes[MIRAGE_SOURCE];
    remove_files_of_run(job, succeeded && lane->is_harness);
    if (run_was_stopped(&(Run){.status = run->status, .signal = run->signal}))
        return false;
    trial->finished |= 1U << number;
    trial->succeeded |= (unsigned)succeeded << number;
    trial->crashed |= (unsigned)(run->status == RUN_CRASH) << number;
    trial->endings[number] = (unsigned)(run->signal << CHAR_BIT | run->exit_code);
    return true;
}

/* Returns whether to go on. */
static bool run_one(TrialJob *job, unsigned number) {
    Bytes input = job->inputs[number];
    if (input.size > MIRAGE_MAX_INPUT)
        return true;
    job->trial->denials.runs = 1U << number;
    FreshRun run = {0};
    bool goes_on = fresh_try(job->fresh, MIRAGE_SOURCE, NULL, input, &run, &(Error){0}) &&
                   !servers_is_interrupted(fresh_servers(job->fresh)) &&
                   record_run(job, number, &run);
    fresh_free(&run);
    return goes_on;
}

static void run_all(void *context) {
    TrialJob *job = context;
    TrialRuns *trial = job->trial;
    trial->denials.runs = AT_START;
    trial->started = fresh_start(job->fresh, &(Error){0});
    trial->finished = !trial->started;
    uint64_t start = clock_nanos();
    for (unsigned number = 0; trial->started && number < job->count; number++)
        if (clock_nanos() - start > PATIENCE || !run_one(job, number))
            break;
    servers_restart(fresh_servers(job->fresh), MIRAGE_FRESH);
}

void trial_runs_make(TrialRuns *trial, const ExecutorOptions *options, const Bytes *inputs,
                     size_t count, EarlyFailures *failures) {
    trial_runs_free(trial);
    ExecutorOptions plain = options_without_checks(*options);
    /* Not on the watched thread: its cleanup process could remove nothing once the watcher was
     * killed. */
    TrialJob job = {trial, fresh_new(&plain, &(Error){0}), inputs,
                    .count = MIN(count, TRIAL_MAX_RUNS), .failures = failures};
    if (!job.fresh)
        return;
    denials_watch(&trial->denials, &fresh_servers(job.fresh)->workspace, run_all, &job);
    fresh_close(job.fresh);
    for (size_t i = 0; i < trial->denials.count; i++) {
        const Denial *denial = &trial->denials.list[i];
        if (!was_made(denial))
            continue;
        scratch_remove_tree(denial->path);
        if (denial->runs != AT_START && !path_list_covers(&job.lasting, denial->path))
            LIST_ADD(&trial->leftovers, memory_format("%s", denial->path));
    }
    path_list_free(&job.lasting);
}

bool trial_runs_all_failed(const TrialRuns *trial, const Denial *denial) {
    unsigned runs = denial->runs & trial->finished;
    if (!runs || runs & trial->succeeded)
        return false;
    for (unsigned number = 0; number < TRIAL_MAX_RUNS; number++)
        if (runs >> number & 1 && trial->endings[number] != trial->endings[__builtin_ctz(runs)])
            return false;
    return true;
}

void trial_runs_free(TrialRuns *trial) {
    denials_free(&trial->denials);
    path_list_free(&trial->leftovers);
    *trial = (TrialRuns){0};
}
