#include "executor/executor.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "containment/scratch.h"
#include "executor/run_history.h"
#include "executor/servers.h"
#include "executor/snapshot_check.h"

#include <signal.h>
#include <string.h>
#include <x86intrin.h>

_Static_assert(EXECUTOR_MAX_BATCH == MIRAGE_MAX_BATCH, "a batch fits the channel");
_Static_assert((MirageStatus)RUN_OUT_OF_MEMORY == MIRAGE_OUT_OF_MEMORY &&
                   (MirageStatus)RUN_CRASH == MIRAGE_CRASH,
               "statuses pass through the channel unchanged");
_Static_assert((unsigned)REPORT_PATHS == MIRAGE_REPORT_PATHS &&
                   (unsigned)REPORT_TRACES == MIRAGE_REPORT_TRACES,
               "so do reports");

#define INPUT_ALIGNMENT 16U

struct Executor {
    Servers *target;
    MirageChannel *channel;
    MirageKind kind;
    bool is_harness;
    char *fallback_reason;
    SnapshotCheck check;
    uint64_t start_nanos, start_ticks;
    unsigned most_stops;
    RunHistory *history; /* NULL unless runs share a process and its state */
    Run last_passed;     /* of the source variant */
    Run outgrown;        /* has a history if the last batch met such a process */

    /* The batch. */
    bool finished;
    uint32_t count, bytes_used;
    Run runs[EXECUTOR_MAX_BATCH];
    LIST(Hit) hits; /* the traces, one after another */
};

/* Follows the source variant's runtime, which alone knows a harness and what cannot be undone. */
static void adopt_kind(Executor *executor) {
    const MirageLane *lane = &executor->channel->lanes[MIRAGE_SOURCE];
    if (executor->kind != MIRAGE_SNAPSHOT || lane->kind != MIRAGE_FORK)
        return;
    executor->kind = MIRAGE_FORK;
    executor->fallback_reason = text_printable_line(
        (Bytes){(const uint8_t *)lane->reason, strnlen(lane->reason, sizeof lane->reason)});
}

Executor *executor_start(const ExecutorOptions *options, Error *error) {
    uint64_t nanos = clock_nanos(), ticks = __rdtsc();
    MirageKind kind = options->without_snapshot ? MIRAGE_FORK : MIRAGE_SNAPSHOT;
    scratch_sweep();
    Servers *target = servers_open(options, kind, error);
    if (!target)
        return NULL;

    Executor *executor = memory_new(1, sizeof *executor);
    executor->target = target;
    executor->channel = servers_channel(target);
    MirageKind chosen = executor->channel->lanes[MIRAGE_SOURCE].kind;
    executor->kind = chosen == MIRAGE_IN_PROCESS || chosen == MIRAGE_AFL ? chosen : kind;
    executor->is_harness = executor->channel->lanes[MIRAGE_SOURCE].is_harness;
    executor->start_nanos = nanos;
    executor->start_ticks = ticks;
    if (chosen == MIRAGE_IN_PROCESS || chosen == MIRAGE_AFL)
        executor->history = run_history_new();
    LIST_RESERVE(&executor->hits, 1);
    adopt_kind(executor);
    return executor;
}

void executor_stop(Executor *executor) {
    if (!executor)
        return;
    servers_close(executor->target);
    run_history_free(executor->history);
    free(executor->fallback_reason);
    free(executor->hits.items);
    free(executor);
}

const char *executor_kind(const Executor *executor) {
    static const char *const names[] = {[MIRAGE_SNAPSHOT] = "snapshot",
                                        [MIRAGE_FORK] = "fork",
                                        [MIRAGE_IN_PROCESS] = "in-process",
                                        [MIRAGE_AFL] = "afl"};
    return names[executor->kind];
}

const char *executor_fallback_reason(const Executor *executor) {
    return executor->fallback_reason;
}

bool executor_is_harness(const Executor *executor) {
    return executor->is_harness;
}

unsigned executor_sanitizers(const Executor *executor) {
    return executor->channel->lanes[MIRAGE_SOURCE].sanitizers;
}

bool executor_has_variants(const Executor *executor) {
    return executor->kind != MIRAGE_AFL;
}

bool executor_crashes_are_costly(const Executor *executor) {
    return executor->kind == MIRAGE_IN_PROCESS;
}

bool executor_keeps_state(const Executor *executor) {
    return executor->history != NULL;
}

void executor_remember_more(Executor *executor) {
    if (executor->history)
        run_history_widen(executor->history);
}

bool executor_has_outgrown(const Executor *executor, Run *last) {
    if (executor->outgrown.history)
        *last = executor->outgrown;
    return executor->outgrown.history != NULL;
}

uint64_t executor_outgrown(const Executor *executor) {
    return servers_outgrown(executor->target);
}

size_t executor_module_count(const Executor *executor) {
    return servers_registry(executor->target)->count;
}

const TargetModule *executor_module(const Executor *executor, size_t index) {
    return &servers_registry(executor->target)->modules[index];
}

void executor_set_timeout(Executor *executor, unsigned timeout_ms) {
    servers_set_timeout(executor->target, timeout_ms);
}

void executor_limit_stops(Executor *executor, unsigned most) {
    executor->most_stops = most;
}

void executor_interrupt(Executor *executor) {
    servers_interrupt(executor->target);
}

void executor_ignore_coverage(Executor *executor) {
    servers_ignore_coverage(executor->target);
}

uint8_t *executor_known(Executor *executor) {
    return executor->channel->known;
}

const uint8_t *executor_startup(Executor *executor) {
    return executor->channel->startup;
}

uint8_t *executor_controls(Executor *executor) {
    return executor->channel->controls;
}

MiragePhantomArea *executor_phantom(Executor *executor) {
    return &executor->channel->phantom;
}

MirageTaintArea *executor_taint(Executor *executor) {
    return &executor->channel->taint;
}

MirageMutationArea *executor_mutation(Executor *executor) {
    return &executor->channel->mutation;
}

static void begin_batch(Executor *executor) {
    if (!executor->finished)
        return;
    executor->finished = false;
    executor->count = executor->bytes_used = 0;
}

uint8_t *executor_reserve(Executor *executor, size_t capacity) {
    begin_batch(executor);
    if (executor->count == EXECUTOR_MAX_BATCH || executor->bytes_used > MIRAGE_BATCH_BYTES ||
        capacity > MIRAGE_MAX_INPUT)
        return NULL;
    return executor->channel->input_bytes + executor->bytes_used;
}

static void place_input(Executor *executor, size_t index, size_t size) {
    executor->channel->inputs[index] = (MirageInput){executor->bytes_used, (uint32_t)size};
    executor->bytes_used += ((uint32_t)size + INPUT_ALIGNMENT - 1) & ~(INPUT_ALIGNMENT - 1);
}

void executor_commit(Executor *executor, size_t size) {
    executor->runs[executor->count].input =
        (Bytes){executor->channel->input_bytes + executor->bytes_used, size};
    place_input(executor, executor->count++, size);
}

const Run *executor_queued(Executor *executor, size_t *count) {
    begin_batch(executor);
    *count = executor->count;
    return executor->runs;
}

bool executor_substitute(Executor *executor, size_t index, Bytes bytes) {
    MirageChannel *channel = executor->channel;
    if (bytes.size > MIRAGE_MAX_INPUT ||
        executor->bytes_used + bytes.size > sizeof channel->input_bytes)
        return false;
    if (bytes.size)
        memcpy(channel->input_bytes + executor->bytes_used, bytes.data, bytes.size);
    place_input(executor, index, bytes.size);
    return true;
}

/* Keeps the hits that are in order and in range. Returns their number. */
static size_t copy_trace(Executor *executor, const volatile uint32_t *trace, size_t size) {
    LIST_RESERVE(&executor->hits, executor->hits.count + size);
    Hit *kept = executor->hits.items + executor->hits.count;
    uint32_t floor = 0, end = servers_registry(executor->target)->counter_end;
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        Hit hit = trace[i];
        if (hit_count(hit) && hit_counter(hit) >= floor && hit_counter(hit) < end) {
            kept[count++] = hit;
            floor = hit_counter(hit) + 1;
        }
    }
    executor->hits.count += count;
    return count;
}

/* Copies the results of one turn. `link_traces` points them to their traces later. */
static void collect(Executor *executor, uint32_t first, uint32_t end) {
    const MirageChannel *channel = executor->channel;
    double nanos_per_tick = (double)(clock_nanos() - executor->start_nanos) /
                            (double)(__rdtsc() - executor->start_ticks);
    size_t offset = 0;
    for (uint32_t i = first; i < end; i++) {
        MirageResult result = channel->results[i];
        Run *run = &executor->runs[i];
        *run = (Run){
            .input = run->input,
            .status = result.status <= MIRAGE_OUT_OF_MEMORY ? (RunStatus)result.status : RUN_CRASH,
            .signal = result.signal,
            .signature = result.signature,
            .nanos =
                (uint64_t)((double)MIN(result.ticks, (uint64_t)INT64_MAX / 16) * nanos_per_tick),
            .hits = result.hits,
            .path = result.path,
            .blocks_left = result.blocks_left,
            .earlier_runs = executor->history ? result.earlier_runs : 0,
        };
        if (run->status == RUN_CRASH)
            run->stack = &channel->failure.stacks[result.signature % MIRAGE_MAX_STACKS];
        if (result.traced && result.trace_size <= COUNT_OF(channel->traces) - offset) {
            run->trace_size = copy_trace(executor, channel->traces + offset, result.trace_size);
            run->trace = executor->hits.items;
            offset += result.trace_size;
        }
    }
}

static void link_traces(Executor *executor) {
    const Hit *next = executor->hits.items;
    for (Run *run = executor->runs; run < executor->runs + executor->count; run++) {
        if (run->trace)
            run->trace = next;
        next += run->trace_size;
    }
}

static bool run_batch(Executor *executor, MirageVariant variant, RunRequest request, Error *error) {
    executor->hits.count = 0;
    while (request.next < request.count && !watchdog_ends_batch(request.stops) &&
           !servers_is_interrupted(executor->target)) {
        uint32_t first = request.next;
        if (!servers_run(executor->target, variant, &request, error))
            return false;
        collect(executor, first, request.next);
    }
    executor->count = watchdog_ends_batch(request.stops) ? request.next : request.count;
    for (Run *run = executor->runs + request.next; run < executor->runs + executor->count; run++)
        *run = (Run){.input = run->input, .status = RUN_REJECTED};
    if (executor->hits.count)
        link_traces(executor);
    adopt_kind(executor);
    return true;
}

/* Its shortcuts go first. */
static void abandon_snapshot(Executor *executor) {
    if (servers_drop_shortcuts(executor->target)) {
        executor->check = (SnapshotCheck){0};
        return;
    }
    servers_restart(executor->target, MIRAGE_FORK);
    executor->kind = MIRAGE_FORK;
    executor->fallback_reason =
        memory_format("the target behaves differently in a restored process than in a new one");
}

/* The run at which the process was replaced is to blame itself if it fails in the next one too. */
static void note_growth(Executor *executor, const Run *next) {
    Run *last = &executor->last_passed;
    if (!last->history || !last->earlier_runs || next->status == RUN_OUT_OF_MEMORY ||
        executor->channel->lanes[MIRAGE_SOURCE].rescue == MIRAGE_RESCUE_ON)
        return;
    executor->outgrown = (Run){.input = run_history_input(executor->history, last->number),
                               .status = RUN_OUT_OF_MEMORY,
                               .earlier_runs = last->earlier_runs,
                               .history = last->history,
                               .number = last->number};
}

static void remember(Executor *executor, unsigned reports, bool outgrew) {
    RunHistory *history = executor->history;
    uint64_t first = run_history_add(history, executor->channel->inputs, executor->count,
                                     (Bytes){executor->channel->input_bytes, executor->bytes_used});
    for (size_t i = 0; i < executor->count; i++) {
        Run *run = &executor->runs[i];
        run->history = history;
        run->number = first + i;
        if (run->status >= RUN_CRASH)
            run_history_mark_failed(history, run->number);
        else if (run->trace && !(reports & REPORT_TRACES))
            run_history_mark_new(history, run->number);
        if (outgrew && !run->earlier_runs && !executor->outgrown.history) {
            if (i)
                executor->last_passed = run[-1].status < RUN_CRASH ? run[-1] : (Run){0};
            note_growth(executor, run);
        }
    }
    const Run *last = &executor->runs[executor->count - 1];
    executor->last_passed = last->status < RUN_CRASH ? *last : (Run){0};
}

bool executor_run(Executor *executor, MirageVariant variant, unsigned reports, const Run **runs,
                  size_t *count, Error *error) {
    begin_batch(executor);
    executor->finished = true;
    RunRequest request = {.count = executor->count,
                          .reports = reports,
                          .sample = executor->count,
                          .stops.most = executor->most_stops};
    executor->most_stops = 0;
    if (variant == MIRAGE_SOURCE && executor->kind == MIRAGE_SNAPSHOT)
        request.sample = snapshot_check_choose(&executor->check, request.count);
    if (variant == MIRAGE_PHANTOM)
        executor->channel->phantom.note_count = executor->channel->phantom.faulted_runs = 0;
    uint64_t outgrown = servers_outgrown(executor->target);
    executor->outgrown = (Run){0};
    bool ok = run_batch(executor, variant, request, error);
    if (ok && executor->history && variant == MIRAGE_SOURCE && executor->count)
        remember(executor, reports, servers_outgrown(executor->target) > outgrown);
    if (ok && request.sample < executor->count && executor->kind == MIRAGE_SNAPSHOT &&
        snapshot_check_differs(executor->target, request.sample)) {
        abandon_snapshot(executor);
        ok = run_batch(executor, variant, request, error);
    }
    *runs = executor->runs;
    *count = executor->count;
    return ok;
}
