#include "runtime/state/annotations.h"

#include "abi/bucket.h"
#include "runtime/base/system.h"
#include "runtime/coverage/trace.h"
#include "runtime/state/states.h"

#include <string.h>

/* These keep the keys of different kinds apart. */
enum {
    CONTEXT_KEYS = 1,
    EDGE_KEYS,
    COUNTER_KEYS
};

/* Also tells the fuzzer that there is something to watch. */
static bool is_watching(void) {
    if (!mirage_states)
        return false;
    mirage_states->is_annotated = true;
    return mirage_states->run.kind == MIRAGE_VIEW_ANNOTATIONS;
}

static uint64_t in_context(uint64_t key, uint64_t value) {
    return mirage_mix(mirage_mix(mirage_mix(0, key), value), mirage_states->run.context);
}

MIRAGE_EXPORT void __mirage_phantom_reach(uint64_t key, uint64_t value) {
    if (is_watching())
        mirage_states_reach(in_context(key, value));
}

MIRAGE_EXPORT void __mirage_phantom_count(uint64_t key, uint64_t value) {
    if (!is_watching())
        return;
    key = in_context(key, value);
    int64_t *count = mirage_states_remembered(key);
    *count += *count < UINT8_MAX;
    mirage_states_reach(mirage_mix(key, mirage_bucket((uint8_t)*count)));
}

MIRAGE_EXPORT void __mirage_phantom_maximise(uint64_t key, uint64_t value) {
    if (is_watching())
        mirage_states_maximise(in_context(key, 0), value);
}

/* An edge that was hit since the context last changed is a state of that context. */
static void credit_edge(uint32_t counter, uint8_t count) {
    int64_t *before = mirage_states_remembered(mirage_mix(EDGE_KEYS, (uint64_t)counter << 8));
    bool was_hit = *before != count;
    *before = count;
    if (was_hit && mirage_states->run.context)
        mirage_states_reach(in_context(EDGE_KEYS, counter));
}

/* Keeps the bits of `kept`, and then flips those of `flipped`. */
MIRAGE_EXPORT void __mirage_phantom_context(uint64_t kept, uint64_t flipped) {
    if (!is_watching())
        return;
    MirageStateRun *run = &mirage_states->run;
    uint32_t context = (uint32_t)((run->context & kept) ^ flipped);
    if (context == run->context)
        return;
    mirage_trace_visit(credit_edge);
    run->context = context;
    run->has_had_context = true;
    mirage_states_reach(in_context(CONTEXT_KEYS, 0));
}

/* Stands for the calls that are under way: the latest, and the room that all of them take. */
MIRAGE_EXPORT uint32_t __mirage_phantom_stack(const void *caller) {
    if (!is_watching())
        return 0;
    uint64_t depth = mirage_states->run.stack - (uintptr_t)__builtin_frame_address(0);
    return (uint32_t)mirage_mix(mirage_mix(0, (uintptr_t)caller), depth);
}

void mirage_annotations_end(void) {
    const MirageStateRun *run = &mirage_states->run;
    if (run->kind == MIRAGE_VIEW_ANNOTATIONS && run->has_had_context)
        mirage_trace_visit(credit_edge);
}

static size_t counter_count(void) {
    return (uintptr_t)__stop___libfuzzer_extra_counters -
           (uintptr_t)__start___libfuzzer_extra_counters;
}

void mirage_annotations_clear_counters(void) {
    memset(__start___libfuzzer_extra_counters, 0, counter_count());
}

void mirage_annotations_read_counters(void) {
    const uint8_t *counters = __start___libfuzzer_extra_counters;
    for (size_t i = 0, count = is_watching() ? counter_count() : 0; i < count; i++)
        if (counters[i])
            mirage_states_reach(in_context(COUNTER_KEYS, i << 8 | mirage_bucket(counters[i])));
}
