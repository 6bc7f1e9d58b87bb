#include "executor/run.h"

#include "executor/run_history.h"

#include <signal.h>

void run_recall_earlier(const Run *run, Sequence *earlier) {
    if (run->history)
        run_history_recall(run->history, run->number, run->earlier_runs, earlier);
}

bool run_was_stopped(const Run *run) {
    return run->status > RUN_CRASH || (run->status == RUN_CRASH && run->signal == SIGXFSZ);
}

uint64_t run_place(const Run *run) {
    const MirageStack *stack = run->stack;
    return stack && stack->frame_count ? stack->frames[0].address << 8 | stack->memory.kind
                                       : run->signature;
}
