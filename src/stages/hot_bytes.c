/* The stages that change just the bytes that decide a site on the frontier. */
#include "stages/mutation_turn.h"

#define MAX_DRAWS 16
#define CERTAIN_SWEEPS 4U
#define CERTAIN_TURNS 8U

/* A target whose site is still on the frontier and has not had too many attempts, or NULL. */
static const HotCompare *any_target(Search *search, Feature stage, uint32_t certain,
                                    Entry **entry) {
    for (unsigned draw = 0; draw < MAX_DRAWS && search->studied.count; draw++) {
        size_t count = search->studied.count;
        size_t age = rng_below(&search->rng, rng_one_in(&search->rng, 2) ? count : 1 + count / 16);
        *entry = search->studied.items[count - 1 - age];
        const TaintSummary *insight = search_notes(search, *entry)->insight;
        const HotCompare *target =
            &insight->targets[rng_below(&search->rng, insight->target_count)];
        if (insight->target_count && coverage_on_frontier(search->runner.coverage, target->site) &&
            search_attempt(search, search_key(stage, target->site), certain)) {
            runner_switch(&search->runner, stage, search_lane(search, insight->sealed));
            return target;
        }
    }
    return NULL;
}

static Recipe randomise(Search *search, const Turn *turn, Mutant *mutant) {
    const HotCompare *target = turn->detail;
    mutate_offsets(mutant, target->offsets, target->offset_count, &search->rng);
    return (Recipe){0};
}

/* MirageFuzz's taint variant. Transplants and solvers both do the same job better. */
bool taint_stage(Search *search) {
    if (search_has(search, STAGE_PHANTOM) || search_has(search, FEATURE_SOLVER))
        return false;
    Entry *entry = NULL;
    const HotCompare *target = any_target(search, STAGE_TAINT, CERTAIN_TURNS, &entry);
    if (!target)
        return false;
    Turn turn = {
        .input = entry->input, .nanos = entry->nanos, .mutation = randomise, .detail = target};
    turn_take(search, &turn);
    return true;
}

/* Tries every value of one byte, which may be the one after the input's end. Returns false if that
 * has been done before. */
static bool sweep(Search *search, const Entry *entry, uint32_t offset) {
    Runner *runner = &search->runner;
    uint64_t key = search_key(search_key(STAGE_SWEEP, entry->index), offset);
    if (offset > entry->input.size || (*map_at(&search->attempts, key))++)
        return false;
    size_t entries = corpus_size(runner->corpus);
    buffer_assign(&search->candidate, entry->input);
    buffer_resize(&search->candidate, MAX(entry->input.size, offset + 1));
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        search->candidate.data[offset] = (uint8_t)value;
        runner_propose(runner, buffer_bytes(&search->candidate));
    }
    runner_run(runner, 0);
    for (; entries < corpus_size(runner->corpus); entries++)
        search_focus(search, corpus_entry(runner->corpus, entries), offset);
    return true;
}

bool sweep_stage(Search *search) {
    /* No compare shows which byte a state machine waits for, but it is the next one. */
    if (search->stepped.count && rng_one_in(&search->rng, 2)) {
        const Entry *entry = search->stepped.items[--search->stepped.count];
        return sweep(search, entry, search_notes(search, entry)->focus);
    }
    Entry *entry = NULL;
    const HotCompare *target = any_target(search, STAGE_SWEEP, CERTAIN_SWEEPS, &entry);
    for (uint32_t i = target ? target->offset_count : 0; i--;)
        if (sweep(search, entry, target->offsets[i]))
            return true;
    return false;
}
