#include "executor/run_history.h"

#include <string.h>

/* Of each of the two halves. */
#define USUAL_BYTES ((size_t)1 << 18)
#define WIDE_BYTES ((size_t)1 << 25)
#define MAX_NEW_BYTES ((size_t)4 << 20)

typedef struct HistoryHalf {
    uint64_t first; /* the number of its first run */
    Buffer bytes;
    LIST(MirageInput) inputs;
    LIST(uint64_t) failures; /* in rising order */
} HistoryHalf;

struct RunHistory {
    HistoryHalf older, newer;
    size_t capacity;
    Sequence with_new_coverage;
};

RunHistory *run_history_new(void) {
    return memory_copy(&(RunHistory){.capacity = USUAL_BYTES}, sizeof(RunHistory));
}

static void free_half(HistoryHalf *half) {
    buffer_free(&half->bytes);
    free(half->inputs.items);
    free(half->failures.items);
}

void run_history_free(RunHistory *history) {
    if (!history)
        return;
    free_half(&history->older);
    free_half(&history->newer);
    sequence_free(&history->with_new_coverage);
    free(history);
}

void run_history_widen(RunHistory *history) {
    history->capacity = WIDE_BYTES;
}

uint64_t run_history_add(RunHistory *history, const MirageInput *inputs, size_t count,
                         Bytes bytes) {
    HistoryHalf *half = &history->newer;
    uint64_t first = half->first + half->inputs.count;
    if (half->bytes.size + half->inputs.count * sizeof *inputs >= history->capacity) {
        HistoryHalf spare = history->older;
        history->older = *half;
        *half = spare;
        half->first = first;
        half->bytes.size = half->inputs.count = half->failures.count = 0;
    }
    LIST_RESERVE(&half->inputs, half->inputs.count + count);
    for (size_t i = 0; i < count; i++)
        half->inputs.items[half->inputs.count + i] =
            (MirageInput){(uint32_t)half->bytes.size + inputs[i].offset, inputs[i].size};
    half->inputs.count += count;
    buffer_append(&half->bytes, bytes);
    return first;
}

Bytes run_history_input(const RunHistory *history, uint64_t run) {
    const HistoryHalf *half = run < history->newer.first ? &history->older : &history->newer;
    MirageInput input = half->inputs.items[run - half->first];
    return (Bytes){input.size ? half->bytes.data + input.offset : (const uint8_t *)"", input.size};
}

void run_history_mark_failed(RunHistory *history, uint64_t run) {
    LIST_ADD(&history->newer.failures, run);
}

void run_history_mark_new(RunHistory *history, uint64_t run) {
    Sequence *kept = &history->with_new_coverage;
    Bytes input = run_history_input(history, run);
    if (kept->bytes.size + kept->ends.count * sizeof(size_t) + input.size <= MAX_NEW_BYTES)
        sequence_add(kept, input);
}

/* The first run after the last failure before `run`, and no less than `least`. */
static uint64_t after_failures(const HistoryHalf *half, uint64_t run, uint64_t least) {
    for (size_t i = 0; i < half->failures.count && half->failures.items[i] < run; i++)
        least = MAX(least, half->failures.items[i] + 1);
    return least;
}

void run_history_recall(const RunHistory *history, uint64_t run, uint64_t earlier_runs,
                        Sequence *sequence) {
    uint64_t first = after_failures(&history->older, run, run - MIN(earlier_runs, run));
    first = after_failures(&history->newer, run, first);
    if (first < history->older.first)
        sequence_add_range(sequence, &history->with_new_coverage, 0, SIZE_MAX);
    for (uint64_t earlier = MAX(first, history->older.first); earlier < run; earlier++)
        sequence_add(sequence, run_history_input(history, earlier));
}
