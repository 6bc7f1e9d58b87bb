#include "checker/leak_suspects.h"

#include "base/clock.h"
#include "base/rng.h"

#define MAX_INPUTS 4096U
#define MAX_BYTES (4U << 20)
#define SAMPLE_NANOS (20 * NANOS_PER_MILLI)
#define EXACT_COUNTS 128U
#define MAX_MARKS (1U << 20)

static bool has_room(const Sequence *list) {
    return sequence_length(list) < MAX_INPUTS && list->bytes.size < MAX_BYTES;
}

/* Exact for small numbers, and in doublings above. */
static unsigned class_of(int32_t blocks) {
    if (blocks < (int32_t)EXACT_COUNTS)
        return (unsigned)MAX(blocks, 0);
    return EXACT_COUNTS + 32 - (unsigned)__builtin_clz((unsigned)blocks);
}

/* A run's sum of counters is a free stand-in for its path. */
static bool is_likely(LeakSuspects *suspects, const Run *run) {
    unsigned left = class_of(run->blocks_left);
    uint8_t *most = &suspects->most_on_path[rng_mix(run->hits) % LEAK_PATH_SLOTS];
    bool likely = left && (!suspects->counts_seen[left] || (*most && left >= *most));
    suspects->counts_seen[left] = true;
    *most = (uint8_t)MAX(*most, left + 1);
    if (run->leak_mark && suspects->marks_seen.count < MAX_MARKS &&
        !map_get(&suspects->marks_seen, run->leak_mark))
        likely = *map_at(&suspects->marks_seen, run->leak_mark) = true;
    return likely;
}

void leak_suspects_note(LeakSuspects *suspects, const Run *runs, size_t count) {
    if (!sequence_length(&suspects->sample))
        suspects->sample_nanos = 0;
    for (const Run *run = runs; run < runs + count; run++) {
        if (run->status >= RUN_CRASH || !run->nanos)
            continue;
        suspects->has_searched |= run->leaks_searched;
        suspects->has_unsearched |= !run->leaks_searched;
        /* A harness's first call often sets up what it keeps, and would hide a leak of as much. */
        bool is_first_call = run->history && !run->earlier_runs;
        if (has_room(&suspects->likely) &&
            (is_first_call ? run->blocks_left > 0 : is_likely(suspects, run))) {
            sequence_add(&suspects->likely, run->input);
        } else if (!sequence_length(&suspects->sample) ||
                   (run->history && run->blocks_left > 0 && has_room(&suspects->sample) &&
                    suspects->sample_nanos < SAMPLE_NANOS)) {
            sequence_add(&suspects->sample, run->input);
            suspects->sample_nanos += run->nanos;
        }
    }
}

bool leak_suspects_are_complete(const LeakSuspects *suspects) {
    return suspects->has_searched && !suspects->has_unsearched;
}

void leak_suspects_free(LeakSuspects *suspects) {
    sequence_free(&suspects->likely);
    sequence_free(&suspects->sample);
    map_free(&suspects->marks_seen);
}
