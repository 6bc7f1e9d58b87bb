#include "replay/trial_runs.h"

#include "base/clock.h"
#include "executor/servers.h"

#include <limits.h>
#include <string.h>

/* No further input is begun after this long. */
#define PATIENCE (2 * NANOS_PER_SECOND)
/* What the start meets, every run has met. */
#define AT_START UINT_MAX

typedef struct Work {
    TrialRuns *trial;
    Servers *target;
    const Bytes *inputs;
    size_t count;
    EarlyFailures *failures;
    PathList lasting; /* what a harness leaves after a good run, and may count on in the next */
} Work;

static bool was_made(const Denial *denial) {
    return denial->kind == DENIAL_SHARED && denial->is_new;
}

static void remove_files_of_run(Work *work, bool may_last) {
    const Denials *denials = &work->trial->denials;
    for (size_t i = 0; i < denials->count; i++) {
        const Denial *denial = &denials->list[i];
        if (!was_made(denial) || denial->runs == AT_START || !file_exists(denial->path))
            continue;
        if (may_last)
            LIST_ADD(&work->lasting, memory_format("%s", denial->path));
        scratch_remove_tree(denial->path);
    }
}

/* A run that was denied something may pass once it is given that. */
static void note_failure(const Work *work, unsigned number, MirageResult result) {
    const Denials *denials = &work->trial->denials;
    bool wanted = result.status == MIRAGE_CRASH ||
                  (result.status > MIRAGE_CRASH && number + 1 == work->count);
    for (size_t i = 0; i < denials->count; i++)
        wanted &= !(denials->list[i].runs >> number & 1);
    if (!wanted)
        return;
    FreshRun run;
    fresh_collect(work->target, MIRAGE_SOURCE, result, &run);
    early_failures_add(work->failures, work->inputs[number], &run);
    fresh_free(&run);
}

/* Returns whether to go on. */
static bool run_one(Work *work, unsigned number) {
    TrialRuns *trial = work->trial;
    MirageChannel *channel = servers_channel(work->target);
    Bytes input = work->inputs[number];
    if (input.size > MIRAGE_MAX_INPUT)
        return true;
    channel->inputs[0] = (MirageInput){0, (uint32_t)input.size};
    if (input.size)
        memcpy(channel->input_bytes, input.data, input.size);
    trial->denials.runs = 1U << number;
    fresh_clear(work->target, MIRAGE_SOURCE);
    RunRequest request = {.count = 1, .sample = 1};
    if (!servers_run(work->target, MIRAGE_SOURCE, &request, &(Error){0}) || !request.next)
        return false;
    MirageResult result = channel->results[0];
    note_failure(work, number, result);
    bool succeeded = result.status <= MIRAGE_REJECTED && !result.exit_code;
    remove_files_of_run(work, succeeded && channel->lanes[MIRAGE_SOURCE].is_harness);
    if (run_was_stopped(&(Run){.status = (RunStatus)result.status, .signal = result.signal}))
        return false;
    trial->finished |= 1U << number;
    trial->succeeded |= (unsigned)succeeded << number;
    trial->crashed |= (unsigned)(result.status == MIRAGE_CRASH) << number;
    trial->endings[number] = (unsigned)result.signal << CHAR_BIT | result.exit_code;
    return true;
}

static void run_all(void *context) {
    Work *work = context;
    TrialRuns *trial = work->trial;
    trial->denials.runs = AT_START;
    trial->started = servers_start(work->target, &(Error){0});
    trial->finished = !trial->started;
    uint64_t start = clock_nanos();
    for (unsigned number = 0; trial->started && number < work->count; number++)
        if (clock_nanos() - start > PATIENCE || !run_one(work, number))
            break;
    servers_restart(work->target, MIRAGE_FRESH);
}

void trial_runs_make(TrialRuns *trial, const ExecutorOptions *options, const Bytes *inputs,
                     size_t count, EarlyFailures *failures) {
    trial_runs_free(trial);
    /* Not on the watched thread: its cleanup process could remove nothing once the watcher was
     * killed. */
    Work work = {trial, servers_make(options, MIRAGE_FRESH, &(Error){0}), inputs,
                 .count = MIN(count, TRIAL_MAX_RUNS), .failures = failures};
    if (!work.target)
        return;
    denials_watch(&trial->denials, servers_workspace(work.target), run_all, &work);
    servers_close(work.target);
    for (size_t i = 0; i < trial->denials.count; i++) {
        const Denial *denial = &trial->denials.list[i];
        if (!was_made(denial))
            continue;
        scratch_remove_tree(denial->path);
        if (denial->runs != AT_START && !path_list_covers(&work.lasting, denial->path))
            LIST_ADD(&trial->leftovers, memory_format("%s", denial->path));
    }
    path_list_free(&work.lasting);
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
