/* The stages that mutate an entry without looking at how the target treats its bytes. */
#include "stages/mutation_turn.h"
#include "structure/tokens.h"

/* Most entries are overtaken within a few turns, and the solvers have use for their spare bytes. */
#define PICKS_BEFORE_TRIM 24U
#define MAX_TOKENS_AT_ONCE 3U

bool havoc_stage(Search *search) {
    Entry *entry = search_pick(search);
    if (!entry->trimmed && entry->picks >= PICKS_BEFORE_TRIM && search_has(search, STAGE_TRIM))
        entry = trim_entry(search, entry);
    runner_switch(&search->runner, STAGE_HAVOC, LANE_SOURCE);
    Turn turn = turn_of(search, entry);
    turn_take_on(search, &turn, entry);
    return true;
}

bool forced_havoc_stage(Search *search) {
    if (!search->runner.forced.count)
        return false;
    Entry *entry = search_pick(search);
    runner_switch(&search->runner, STAGE_CHECKSUMS, LANE_FORCED);
    Turn turn = turn_of(search, entry);
    turn_take_on(search, &turn, entry);
    return true;
}

static Recipe place_tokens(Search *search, const Turn *turn, Mutant *mutant) {
    size_t count =
        rng_one_in(&search->rng, 2) ? 1 : 1 + rng_below(&search->rng, MAX_TOKENS_AT_ONCE);
    while (count--)
        havoc_mutate_once(search->havoc, mutant, &turn->material, &search->rng, MUTATOR_TOKEN, 0);
    return (Recipe){0};
}

bool tokens_stage(Search *search) {
    Runner *runner = &search->runner;

    Entry *entry = search_pick(search);
    Dictionary *tokens = dictionary_new();
    tokens_at_frontier(tokens, &runner->program, runner->coverage,
                       corpus_trace(runner->corpus, entry));
    bool any = dictionary_count(tokens);
    if (any) {
        Turn turn = turn_of(search, entry);
        turn.mutation = place_tokens;
        turn.material.dictionaries[0] = turn.material.dictionaries[1] = tokens;
        turn_take(search, &turn);
    }
    dictionary_free(tokens);
    return any;
}
