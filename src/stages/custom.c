/* The stage in which the user's own mutators propose the inputs. */
#include "worker/custom_mutators.h"

#include "base/clock.h"
#include "stages/custom_tokens.h"
#include "stages/mutation_turn.h"
#include "structure/tokens.h"

#include <string.h>

/* As long as a turn of havoc, if a mutant costs about as much as a simple mutator's does. */
#define TURN_NANOS UINT64_C(1500000)
#define MUTANT_NANOS 10000U
#define MIN_WANTED 8U
/* A mutator may decline entries, or ask for more mutants of one than a turn can spare. */
#define MAX_PICKS 256U
#define MAX_DELIVERIES 64U
#define STACKED_ONE_IN 4U
#define GROWTH 64U

static void add_stacked(Search *search, const Turn *turn, Bytes input) {
    Buffer *room = &search->candidate;
    buffer_assign(room, input);
    buffer_resize(room, MIN(input.size + GROWTH, search->options->executor.max_input));
    Mutant mutant = {.data = room->data, .size = input.size, .capacity = room->size};
    turn_havoc(search, turn, &mutant);
    runner_propose(&search->runner, (Bytes){mutant.data, mutant.size});
}

/* Returns whether there were any. */
static bool try_mutants(Search *search, const Turn *turn, const MutationRequest *order) {
    Runner *runner = &search->runner;
    bool stacks = custom_can(runner->custom, MIRAGE_WANTS_HAVOC) && search_has(search, STAGE_HAVOC);
    bool any = false;
    MutationResult delivery = {0};
    for (unsigned round = 0; round < MAX_DELIVERIES && (!round || delivery.more); round++) {
        if (!runner_can_run(runner) ||
            !custom_mutate(runner->custom, order, &search->rng, &delivery, &runner->error))
            break;
        for (size_t i = 0; i < delivery.count; i++) {
            /* A turn without a run would look like a mutator that has nothing to give. */
            (i ? runner_propose : runner_add)(runner, delivery.mutants[i]);
            if (stacks && rng_one_in(&search->rng, STACKED_ONE_IN))
                add_stacked(search, turn, delivery.mutants[i]);
        }
        runner_run(runner, 0);
        any |= delivery.count;
    }
    return any;
}

static bool mutate_entry(Search *search, Entry *entry) {
    Runner *runner = &search->runner;
    Dictionary *frontier = dictionary_new();
    if (search_has(search, STAGE_TOKENS))
        tokens_at_frontier(frontier, &runner->program, runner->coverage,
                           corpus_trace(runner->corpus, entry));
    custom_tokens_observe(search, entry, frontier);
    MutationRequest order = {
        .input = entry->input,
        .entry = entry->index,
        .wanted = MAX(TURN_NANOS / (entry->nanos + MUTANT_NANOS), MIN_WANTED),
        .dictionaries = {search->options->dictionary, search->learnt, frontier},
        .timeout_ms = runner->stats.timeout_ms};
    for (size_t i = 0; i < CUSTOM_PARTNERS; i++) {
        size_t index = rng_below(&search->rng, corpus_size(runner->corpus));
        order.partners[i] = corpus_entry(runner->corpus, index)->input;
    }
    Turn turn = turn_of(search, entry);
    turn.material.partner = order.partners[0];
    bool any = try_mutants(search, &turn, &order);
    dictionary_free(frontier);
    return any;
}

bool custom_stage(Search *search) {
    Runner *runner = &search->runner;
    if (!custom_can(runner->custom, MIRAGE_MUTATES))
        return false;
    bool any = false;
    for (unsigned pick = 0; !any && pick < MAX_PICKS && runner_can_run(runner); pick++) {
        Entry *entry = search_pick(search);
        if (!entry->trimmed && entry->picks && custom_can(runner->custom, MIRAGE_TRIMS) &&
            search_has(search, STAGE_TRIM))
            entry = trim_entry(search, entry);
        runner_switch(runner, STAGE_CUSTOM, LANE_SOURCE);
        uint64_t start = runner_now(runner);
        double before = runner->reward;
        any = mutate_entry(search, entry);
        entry->picks++;
        if (runner->reward - before < EDGE_REWARD)
            corpus_charge(runner->corpus, entry,
                          (float)MAX(runner_now(runner) - start, TURN_NANOS) / NANOS_PER_MILLI);
    }
    return any;
}
