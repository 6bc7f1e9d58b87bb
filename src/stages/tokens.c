/* Inserts the constants that the open outcomes on an entry's own path are waiting for. */
#include "structure/tokens.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "stages/stage.h"

#define MAX_TOKENS_AT_ONCE 3U

typedef struct TokensStage {
    Runner *runner;
    const Program *program;
    Rng *rng;
    Picker *picker;
    MutationEngine *engine;
} TokensStage;

static Recipe place_tokens(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    size_t count = rng_one_in(rng, 2) ? 1 : 1 + rng_below(rng, MAX_TOKENS_AT_ONCE);
    while (count--)
        havoc_mutate_once(havoc, mutant, &turn->material, rng, MUTATOR_TOKEN, 0);
    return (Recipe){0};
}

static bool take_turn(void *self) {
    TokensStage *stage = self;
    Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    Dictionary *tokens = dictionary_new();
    tokens_at_frontier(tokens, stage->program, runner_coverage(stage->runner),
                       corpus_trace(runner_corpus(stage->runner), entry));
    bool any = dictionary_count(tokens);
    if (any) {
        MutationTurn turn = mutation_engine_turn(stage->engine, entry);
        turn.mutation = place_tokens;
        turn.material.dictionaries[0] = turn.material.dictionaries[1] = tokens;
        mutation_engine_run(stage->engine, &turn);
    }
    dictionary_free(tokens);
    return any;
}

static void *create(Runner *runner, const StageOptions *options) {
    TokensStage stage = {.runner = runner,
                         .program = runner_program(runner),
                         .rng = options->rng,
                         .picker = options->picker,
                         .engine = options->engine};
    return memory_copy(&stage, sizeof stage);
}

const Stage tokens_stage = {.create = create, .turn = take_turn, .destroy = free};
