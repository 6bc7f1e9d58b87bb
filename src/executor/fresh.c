#include "executor/fresh.h"

#include "base/memory.h"
#include "executor/target.h"

#include <string.h>

_Static_assert(FRESH_MAX_FRAMES == MIRAGE_MAX_FRAMES, "a stack fits a run");

static void copy_frames(const MirageFailure *failure, FreshRun *run) {
    uint32_t count = failure->frame_count;
    run->frame_count = MIN(count, FRESH_MAX_FRAMES);
    for (size_t i = 0; i < run->frame_count; i++) {
        const MirageFrame *frame = &failure->frames[i];
        run->frames[i] = (Frame){memory_format("%.*s", (int)sizeof frame->module, frame->module),
                                 frame->address};
    }
}

static bool run_once(Target *target, Bytes input, FreshRun *run, Error *error) {
    MirageChannel *channel = target_channel(target);
    channel->inputs[0] = (MirageInput){0, (uint32_t)input.size};
    if (input.size)
        memcpy(channel->input_bytes, input.data, input.size);
    Request request = {.count = 1, .sample = 1};
    if (!target_run(target, MIRAGE_SOURCE, &request, error))
        return false;

    MirageResult result = channel->results[0];
    *run = (FreshRun){
        .status = result.status <= MIRAGE_OUT_OF_MEMORY ? (RunStatus)result.status : RUN_CRASH,
        .signal = result.signal,
        .exit_code = result.exit_code,
    };
    target_read_errors(target, &run->errors);
    if (run->status >= RUN_CRASH)
        copy_frames(&channel->failure, run);
    return true;
}

bool fresh_run(const ExecutorOptions *options, Bytes input, FreshRun *run, Error *error) {
    if (input.size > MIRAGE_MAX_INPUT)
        return error_set(error, "an input of %zu bytes is over the limit of %u", input.size,
                         MIRAGE_MAX_INPUT);
    Target *target = target_open(options, MIRAGE_FRESH, error);
    if (!target)
        return false;
    bool ok = run_once(target, input, run, error);
    target_close(target);
    return ok;
}

void fresh_free(FreshRun *run) {
    buffer_free(&run->errors);
    for (size_t i = 0; i < run->frame_count; i++)
        free(run->frames[i].module);
    *run = (FreshRun){0};
}
