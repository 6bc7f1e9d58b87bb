#include "replay/fresh.h"

#include "base/clock.h"
#include "base/memory.h"
#include "executor/servers.h"

#include <signal.h>
#include <string.h>

_Static_assert(FRESH_MAX_FRAMES == MIRAGE_MAX_FRAMES, "a stack fits a run");

struct Fresh {
    Servers *target;
};

Fresh *fresh_open(const ExecutorOptions *options, Error *error) {
    Servers *target = servers_open(options, MIRAGE_FRESH, error);
    if (target)
        servers_ignore_coverage(target);
    return target ? memory_copy(&(Fresh){target}, sizeof(Fresh)) : NULL;
}

void fresh_close(Fresh *fresh) {
    if (fresh)
        servers_close(fresh->target);
    free(fresh);
}

void fresh_set_timeout(Fresh *fresh, unsigned timeout_ms) {
    servers_set_timeout(fresh->target, timeout_ms);
}

static void copy_stack(const MirageStack *stack, FreshRun *run) {
    uint32_t count = stack->frame_count;
    run->frame_count = MIN(count, FRESH_MAX_FRAMES);
    run->facts = stack->facts;
    run->address = stack->address;
    for (size_t i = 0; i < run->frame_count; i++) {
        const MirageFrame *frame = &stack->frames[i];
        run->frames[i] = (StackFrame){
            memory_format("%.*s", (int)sizeof frame->module, frame->module), frame->address};
    }
}

/* Makes the runs of one batch, up to the first that fails. Returns the last one's result. */
static bool run_batch(Fresh *fresh, unsigned lane, RunRequest *request, MirageResult *last,
                      Error *error) {
    const MirageChannel *channel = servers_channel(fresh->target);
    *last = (MirageResult){0};
    while (request->next < request->count && last->status < MIRAGE_CRASH) {
        if (!servers_run(fresh->target, lane, request, error))
            return false;
        if (servers_is_interrupted(fresh->target)) {
            *last = (MirageResult){.status = MIRAGE_REJECTED};
            break;
        }
        *last = channel->results[request->next - 1];
    }
    return true;
}

static uint32_t place_input(MirageChannel *channel, uint32_t index, uint32_t offset, Bytes input) {
    channel->inputs[index] = (MirageInput){offset, (uint32_t)input.size};
    if (input.size)
        memcpy(channel->input_bytes + offset, input.data, input.size);
    return offset + (uint32_t)input.size;
}

static bool run_earlier(Fresh *fresh, unsigned lane, const Sequence *earlier, uint64_t *passed,
                        MirageResult *last, Error *error) {
    MirageChannel *channel = servers_channel(fresh->target);
    while (*passed < sequence_runs(earlier) && last->status < MIRAGE_CRASH &&
           !servers_is_interrupted(fresh->target)) {
        RunRequest request = {.sample = MIRAGE_MAX_BATCH, .goes_on = true};
        for (uint32_t used = 0; used < MIRAGE_BATCH_BYTES && request.count < MIRAGE_MAX_BATCH &&
                                *passed + request.count < sequence_runs(earlier);
             request.count++)
            used = place_input(channel, request.count, used,
                               sequence_input(earlier, *passed + request.count));
        if (!run_batch(fresh, lane, &request, last, error))
            return false;
        *passed += request.next - (last->status >= MIRAGE_CRASH);
    }
    return true;
}

void fresh_clear(Servers *target, MirageVariant variant) {
    MirageChannel *channel = servers_channel(target);
    MirageStack *stack = &channel->failure.stacks[0];
    stack->frame_count = stack->facts = channel->lanes[variant].heap_kb = 0;
    servers_clear_errors(target, variant);
}

void fresh_collect(Servers *target, MirageVariant variant, MirageResult result, FreshRun *run) {
    const MirageChannel *channel = servers_channel(target);
    const MirageLane *lane = &channel->lanes[variant];
    *run = (FreshRun){
        .status = result.status <= MIRAGE_OUT_OF_MEMORY ? (RunStatus)result.status : RUN_CRASH,
        .signal = result.signal,
        .exit_code = result.exit_code,
        .memory_kb = lane->heap_kb ? lane->heap_kb : lane->peak_kb,
    };
    servers_read_errors(target, variant, &run->errors);
    if (run->status >= RUN_CRASH)
        copy_stack(&channel->failure.stacks[0], run);
}

bool fresh_try(Fresh *fresh, MirageVariant variant, const Sequence *earlier, Bytes input,
               FreshRun *run, Error *error) {
    if (input.size > MIRAGE_MAX_INPUT)
        return error_set(error, "an input of %zu bytes is over the limit of %u", input.size,
                         MIRAGE_MAX_INPUT);
    MirageChannel *channel = servers_channel(fresh->target);
    fresh_clear(fresh->target, variant);
    MirageResult result = {0};
    uint64_t passed = 0;
    if (!run_earlier(fresh, variant, earlier, &passed, &result, error))
        return false;
    uint64_t started = clock_nanos();
    if (result.status < MIRAGE_CRASH) {
        place_input(channel, 0, 0, input);
        if (!run_batch(fresh, variant, &(RunRequest){.count = 1, .sample = 1}, &result, error))
            return false;
    }
    fresh_collect(fresh->target, variant, result, run);
    run->nanos = clock_nanos() - started;
    run->passed = passed;
    return true;
}

bool fresh_run(const ExecutorOptions *options, Bytes input, FreshRun *run, Error *error) {
    Fresh *fresh = fresh_open(options, error);
    bool ok = fresh && fresh_try(fresh, MIRAGE_SOURCE, NULL, input, run, error);
    fresh_close(fresh);
    return ok;
}

void fresh_recall(const Run *crash, FreshRun *run) {
    *run = (FreshRun){.status = crash->status, .signal = crash->signal};
    const MirageStack *stack = crash->stack;
    if (!stack || stack->signature != crash->signature)
        return;
    copy_stack(stack, run);
    uint32_t size = stack->errors_size;
    buffer_assign(&run->errors,
                  (Bytes){(const uint8_t *)stack->errors, MIN(size, MIRAGE_MAX_ERRORS)});
}

bool fresh_is_own_doing(const FreshRun *run) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (run->signal == faults[i])
            return true;
    return run->signal == SIGXFSZ || (run->status == RUN_CRASH && !run->signal);
}

void fresh_copy(FreshRun *copy, const FreshRun *run) {
    *copy = *run;
    copy->errors = (Buffer){0};
    buffer_assign(&copy->errors, buffer_bytes(&run->errors));
    for (size_t i = 0; i < run->frame_count; i++)
        copy->frames[i].module = memory_format("%s", run->frames[i].module);
}

void fresh_free(FreshRun *run) {
    buffer_free(&run->errors);
    for (size_t i = 0; i < run->frame_count; i++)
        free(run->frames[i].module);
    *run = (FreshRun){0};
}
