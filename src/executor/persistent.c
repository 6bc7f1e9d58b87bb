#include "executor/persistent.h"

/* The run at which the process was replaced is to blame itself if it fails in the next one too. */
static void note_growth(Persistent *persistent, const MirageChannel *channel, const Run *next) {
    Run *last = &persistent->last_passed;
    if (!last->history || !last->earlier_runs || next->status == RUN_OUT_OF_MEMORY ||
        channel->lanes[MIRAGE_SOURCE].rescue == MIRAGE_RESCUE_ON)
        return;
    persistent->outgrown = (Run){.input = run_history_input(persistent->history, last->number),
                                 .status = RUN_OUT_OF_MEMORY,
                                 .earlier_runs = last->earlier_runs,
                                 .history = last->history,
                                 .number = last->number};
}

void persistent_record(Persistent *persistent, RunQueue *queue, unsigned reports, bool outgrew) {
    const MirageChannel *channel = queue->servers->channel;
    RunHistory *history = persistent->history;
    uint64_t first = run_history_add(history, channel->inputs, queue->count,
                                     (Bytes){channel->input_bytes, queue->bytes_used});
    for (size_t i = 0; i < queue->count; i++) {
        Run *run = &queue->runs[i];
        run->history = history;
        run->number = first + i;
        if (run->status >= RUN_CRASH)
            run_history_mark_failed(history, run->number);
        else if (run->trace && !(reports & REPORT_TRACES))
            run_history_mark_new(history, run->number);
        if (outgrew && !run->earlier_runs && !persistent->outgrown.history) {
            if (i)
                persistent->last_passed = run[-1].status < RUN_CRASH ? run[-1] : (Run){0};
            note_growth(persistent, channel, run);
        }
    }
    const Run *last = &queue->runs[queue->count - 1];
    persistent->last_passed = last->status < RUN_CRASH ? *last : (Run){0};
}
