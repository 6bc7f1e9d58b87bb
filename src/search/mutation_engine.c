#include "search/mutation_engine.h"

#include "base/clock.h"

#include <string.h>

/* Shorter turns follow new finds sooner; longer ones spend less on choosing and switching. */
#define TURN_NANOS UINT64_C(500000)
#define MIN_TURN_RUNS 4U
#define RUNS_PER_PARTNER 4U
/* For each run of a turn, how many mutants the filter may turn down. */
#define MAX_REFUSALS 16U
#define MAX_EDITS 3U
/* A mutant may outgrow its parent by half and this much, and now and then by far more. */
#define GROWTH 64U
#define LEAP 1024U
#define LEAP_ONE_IN 32U
/* Another message may be as long as all that are there. */
#define MESSAGES_LEAP_ONE_IN 2U

struct MutationEngine {
    Runner *runner;
    Notes *notes;
    Material tokens;
    Havoc *havoc;
    Rng *rng;
};

MutationEngine *mutation_engine_new(Runner *runner, Notes *notes, Material tokens, bool adaptive,
                                    Rng *rng) {
    tokens.form = runner_input_form(runner);
    MutationEngine engine = {runner, notes, tokens, havoc_new(adaptive), rng};
    return memory_copy(&engine, sizeof engine);
}

void mutation_engine_free(MutationEngine *engine) {
    havoc_free(engine->havoc);
    free(engine);
}

Material mutation_engine_tokens(const MutationEngine *engine) {
    return engine->tokens;
}

void mutation_engine_mutate(MutationEngine *engine, const MutationTurn *turn, Mutant *mutant) {
    turn->mutation(turn, engine->havoc, mutant, engine->rng);
}

static Recipe stack_mutators(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant,
                             Rng *rng) {
    return havoc_mutate(havoc, mutant, &turn->material, rng);
}

MutationTurn mutation_engine_turn(MutationEngine *engine, const Entry *entry) {
    const TaintSummary *summary = notes_of(engine->notes, entry)->taint;
    MutationTurn turn = {.input = entry->input, .nanos = entry->nanos, .mutation = stack_mutators};
    turn.focus = notes_of(engine->notes, entry)->focus;
    turn.material = engine->tokens;
    if (summary) {
        turn.material.hot = summary->hot;
        turn.material.hot_count = summary->hot_count;
    }
    return turn;
}

static Recipe resize_records(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant,
                             Rng *rng) {
    LengthFields fields = *(const LengthFields *)turn->detail;
    for (size_t edits = 1 + rng_below(rng, MAX_EDITS); edits; edits--)
        length_fields_mutate(&fields, mutant, turn->material.partner, rng);
    for (size_t edits = rng_below(rng, MAX_EDITS); edits; edits--)
        havoc_mutate_once(havoc, mutant, &turn->material, rng, 0, MUTATOR_RESIZES);
    return (Recipe){0};
}

void mutation_engine_keep_lengths(MutationTurn *turn, const LengthFields *fields) {
    turn->mutation = resize_records;
    turn->detail = fields;
}

/* Recent entries hold what the others have not been crossed with yet. */
static const Entry *any_partner(MutationEngine *engine) {
    const Corpus *corpus = runner_corpus(engine->runner);
    size_t size = corpus_active_count(corpus);
    size_t index = rng_below(engine->rng, size);
    if (rng_one_in(engine->rng, 2))
        index = size - 1 - rng_below(engine->rng, index / 4);
    return corpus_active_entry(corpus, index);
}

static size_t capacity_for(MutationEngine *engine, const MutationTurn *turn) {
    size_t size = turn->input.size;
    unsigned odds = engine->tokens.form == INPUT_MESSAGES ? MESSAGES_LEAP_ONE_IN : LEAP_ONE_IN;
    size_t capacity = rng_one_in(engine->rng, odds) ? size * 2 + LEAP : size + size / 2 + GROWTH;
    return MIN(capacity + turn->room, runner_max_input(engine->runner));
}

BatchResult mutation_engine_run(MutationEngine *engine, MutationTurn *turn) {
    Runner *runner = engine->runner;
    Recipe recipes[EXECUTOR_MAX_BATCH];
    size_t cursors[EXECUTOR_MAX_BATCH];
    size_t runs = MIN(MAX(TURN_NANOS / (turn->nanos + 1), MIN_TURN_RUNS), EXECUTOR_MAX_BATCH);
    /* The first turns are short, so that unstable edges are known before they have made many
     * entries. */
    runs = MIN(runs, MIN_TURN_RUNS + runner_stats(runner)->runs / 8);
    runner_run(runner, 0);
    runner_set_parent(runner, turn->input);
    size_t made = 0, refused = 0;
    while (made < runs && (!made || refused < MAX_REFUSALS * runs)) {
        size_t capacity = capacity_for(engine, turn);
        Mutant mutant = {runner_reserve(runner, capacity), turn->input.size, capacity,
                         (size_t)turn->focus - 1};
        if (!mutant.data)
            break;
        if (made % RUNS_PER_PARTNER == 0) {
            const Entry *partner = any_partner(engine);
            turn->material.partner = partner->input;
            turn->material.partner_focus = notes_of(engine->notes, partner)->focus;
        }
        memcpy(mutant.data, turn->input.data, mutant.size);
        recipes[made] = turn->mutation(turn, engine->havoc, &mutant, engine->rng);
        if (!runner_admits(runner, (Bytes){mutant.data, mutant.size}) &&
            refused++ < MAX_REFUSALS * runs)
            continue;
        cursors[made++] = mutant.cursor;
        runner_commit(runner, mutant.size);
    }

    BatchResult batch = runner_run(runner, 0);
    uint64_t spent = 0;
    for (size_t i = 0; i < MIN(batch.count, made); i++) {
        uint64_t cost = runner_cost(runner, &batch.runs[i]);
        spent += cost;
        if (recipes[i].mutators)
            havoc_learn(engine->havoc, recipes[i], batch.finds[i].reward, (float)cost);
        if (batch.finds[i].entry)
            notes_set_focus(engine->notes, batch.finds[i].entry, cursors[i]);
    }
    if (batch.count)
        turn->nanos = (turn->nanos + spent / batch.count) / 2;
    return batch;
}

BatchResult mutation_engine_fuzz_turn(MutationEngine *engine, Entry *entry, MutationTurn *turn) {
    Runner *runner = engine->runner;
    uint64_t start = runner_now(runner);
    double before = runner_reward(engine->runner);
    BatchResult batch = mutation_engine_run(engine, turn);
    entry->nanos = turn->nanos;
    entry->picks++;
    float millis = (float)(runner_now(runner) - start) / NANOS_PER_MILLI;
    if (runner_reward(engine->runner) - before < EDGE_REWARD)
        corpus_charge(runner_corpus(engine->runner), entry, millis);
    return batch;
}

void mutation_engine_fuzz(MutationEngine *engine, Entry *entry) {
    MutationTurn turn = mutation_engine_turn(engine, entry);
    mutation_engine_fuzz_turn(engine, entry, &turn);
}
