/* The stage in which the user's own mutators propose the inputs. */
#include "base/clock.h"
#include "search/custom_mutators.h"
#include "search/custom_tokens.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "search/trim.h"
#include "stages/stage.h"
#include "structure/tokens.h"

#include <string.h>

/* As long as a turn of havoc, if a mutant costs about as much as a simple mutator's does. */
#define TURN_NANOS UINT64_C(1500000)
#define MUTANT_NANOS 10000U
#define MIN_WANTED 8U
/* A mutator may decline entries, or ask for more mutants of one than a turn can spare. */
#define MAX_PICKS 256U
#define MAX_ROUNDS 64U
#define STACKED_ONE_IN 4U
#define GROWTH 64U

typedef struct CustomStage {
    Runner *runner;
    const Program *program;
    Rng *rng;
    Picker *picker;
    MutationEngine *engine;
    CustomMutators *custom;
    bool stacks, tokens, trims, taints;
    Buffer candidate;
} CustomStage;

static void add_stacked(CustomStage *stage, const MutationTurn *turn, Bytes input) {
    Buffer *room = &stage->candidate;
    buffer_assign(room, input);
    buffer_resize(room, MIN(input.size + GROWTH, runner_max_input(stage->runner)));
    Mutant mutant = {.data = room->data, .size = input.size, .capacity = room->size};
    mutation_engine_mutate(stage->engine, turn, &mutant);
    runner_propose(stage->runner, (Bytes){mutant.data, mutant.size});
}

/* Returns whether there were any. */
static bool try_mutants(CustomStage *stage, const MutationTurn *turn,
                        const MutationRequest *request) {
    Runner *runner = stage->runner;
    bool stacks = custom_mutators_can(stage->custom, MIRAGE_WANTS_HAVOC) && stage->stacks;
    bool any = false;
    MutationResult result = {0};
    for (unsigned round = 0; round < MAX_ROUNDS && (!round || result.more); round++) {
        if (!runner_can_run(runner) || !custom_mutators_mutate(stage->custom, request, stage->rng,
                                                               &result, runner_error(runner)))
            break;
        for (size_t i = 0; i < result.count; i++) {
            /* A turn without a run would look like a mutator that has nothing to give. */
            (i ? runner_propose : runner_add)(runner, result.mutants[i]);
            if (stacks && rng_one_in(stage->rng, STACKED_ONE_IN))
                add_stacked(stage, turn, result.mutants[i]);
        }
        runner_run(runner, 0);
        any |= result.count;
    }
    return any;
}

static bool mutate_entry(CustomStage *stage, Entry *entry) {
    Runner *runner = stage->runner;
    Dictionary *frontier = dictionary_new();
    if (stage->tokens)
        tokens_at_frontier(frontier, stage->program, runner_coverage(stage->runner),
                           corpus_trace(runner_corpus(stage->runner), entry));
    if (stage->taints)
        custom_tokens_observe(runner, entry, frontier, stage->rng);
    Material known = mutation_engine_tokens(stage->engine);
    MutationRequest request = {
        .input = entry->input,
        .entry = entry->index,
        .wanted = MAX(TURN_NANOS / (entry->nanos + MUTANT_NANOS), MIN_WANTED),
        .dictionaries = {known.dictionaries[0], known.dictionaries[1], frontier},
        .timeout_ms = MAX(runner_timeout_ms(runner), TIMEOUT_FIRST_MS)};
    for (size_t i = 0; i < CUSTOM_PARTNERS; i++) {
        request.partners[i] = corpus_draw(runner_corpus(stage->runner), stage->rng)->input;
    }
    MutationTurn turn = mutation_engine_turn(stage->engine, entry);
    turn.material.partner = request.partners[0];
    bool any = try_mutants(stage, &turn, &request);
    dictionary_free(frontier);
    return any;
}

static bool take_turn(void *self) {
    CustomStage *stage = self;
    Runner *runner = stage->runner;
    if (!custom_mutators_can(stage->custom, MIRAGE_MUTATES))
        return false;
    bool any = false;
    for (unsigned pick = 0; !any && pick < MAX_PICKS && runner_can_run(runner); pick++) {
        Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
        if (!entry->trimmed && entry->picks && custom_mutators_can(stage->custom, MIRAGE_TRIMS) &&
            stage->trims)
            entry = trim_entry(runner, stage->custom, entry);
        runner_use(runner, (RunPlan){.account = "custom"});
        uint64_t start = runner_now(runner);
        double before = runner_reward(stage->runner);
        any = mutate_entry(stage, entry);
        entry->picks++;
        if (runner_reward(stage->runner) - before < EDGE_REWARD)
            corpus_charge(runner_corpus(stage->runner), entry,
                          (float)MAX(runner_now(runner) - start, TURN_NANOS) / NANOS_PER_MILLI);
    }
    return any;
}

static void *create(Runner *runner, const StageOptions *options) {
    CustomStage stage = {.runner = runner,
                         .program = runner_program(runner),
                         .rng = options->rng,
                         .picker = options->picker,
                         .engine = options->engine,
                         .custom = options->custom,
                         .stacks = stage_is_on(options, "havoc"),
                         .tokens = stage_is_on(options, "tokens"),
                         .trims = stage_is_on(options, "trim"),
                         .taints = stage_is_on(options, "taint")};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    CustomStage *stage = self;
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage custom_stage = {.create = create, .turn = take_turn, .destroy = destroy};
