#include "executor/fresh.h"

#include "base/memory.h"
#include "executor/target.h"

#include <signal.h>
#include <string.h>

_Static_assert(FRESH_MAX_FRAMES == MIRAGE_MAX_FRAMES, "a stack fits a run");

struct Fresh {
    Target *target;
};

Fresh *fresh_open(const ExecutorOptions *options, Error *error) {
    Target *target = target_open(options, MIRAGE_FRESH, error);
    return target ? memory_copy(&(Fresh){target}, sizeof(Fresh)) : NULL;
}

void fresh_close(Fresh *fresh) {
    if (fresh)
        target_close(fresh->target);
    free(fresh);
}

void fresh_set_timeout(Fresh *fresh, unsigned timeout_ms) {
    target_set_timeout(fresh->target, timeout_ms);
}

static void copy_stack(const MirageStack *stack, FreshRun *run) {
    uint32_t count = stack->frame_count;
    run->frame_count = MIN(count, FRESH_MAX_FRAMES);
    run->overflowed = stack->overflowed != 0;
    for (size_t i = 0; i < run->frame_count; i++) {
        const MirageFrame *frame = &stack->frames[i];
        run->frames[i] = (Frame){memory_format("%.*s", (int)sizeof frame->module, frame->module),
                                 frame->address};
    }
}

bool fresh_try(Fresh *fresh, Bytes input, FreshRun *run, Error *error) {
    if (input.size > MIRAGE_MAX_INPUT)
        return error_set(error, "an input of %zu bytes is over the limit of %u", input.size,
                         MIRAGE_MAX_INPUT);
    MirageChannel *channel = target_channel(fresh->target);
    MirageStack *stack = &channel->failure.stacks[0];
    stack->frame_count = stack->overflowed = 0;
    target_clear_errors(fresh->target);
    channel->inputs[0] = (MirageInput){0, (uint32_t)input.size};
    if (input.size)
        memcpy(channel->input_bytes, input.data, input.size);
    Request request = {.count = 1, .sample = 1};
    if (!target_run(fresh->target, MIRAGE_SOURCE, &request, error))
        return false;

    MirageResult result =
        request.next ? channel->results[0] : (MirageResult){.status = MIRAGE_REJECTED};
    *run = (FreshRun){
        .status = result.status <= MIRAGE_OUT_OF_MEMORY ? (RunStatus)result.status : RUN_CRASH,
        .signal = result.signal,
        .exit_code = result.exit_code,
    };
    target_read_errors(fresh->target, &run->errors);
    if (run->status >= RUN_CRASH)
        copy_stack(stack, run);
    return true;
}

bool fresh_run(const ExecutorOptions *options, Bytes input, FreshRun *run, Error *error) {
    Fresh *fresh = fresh_open(options, error);
    bool ok = fresh && fresh_try(fresh, input, run, error);
    fresh_close(fresh);
    return ok;
}

void fresh_recall(const Run *crash, FreshRun *run) {
    *run = (FreshRun){.status = crash->status, .signal = crash->signal};
    if (crash->stack && crash->stack->signature == crash->signature)
        copy_stack(crash->stack, run);
}

bool fresh_is_own_doing(const FreshRun *run) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (run->signal == faults[i])
            return true;
    return false;
}

void fresh_free(FreshRun *run) {
    buffer_free(&run->errors);
    for (size_t i = 0; i < run->frame_count; i++)
        free(run->frames[i].module);
    *run = (FreshRun){0};
}
