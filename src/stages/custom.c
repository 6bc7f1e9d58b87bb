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
    trials_propose(&search->trials, (Bytes){mutant.data, mutant.size});
}

/* Returns whether there were any. */
static bool try_mutants(Search *search, const Turn *turn, const Order *order) {
    Trials *trials = &search->trials;
    bool stacks = custom_can(trials->custom, MIRAGE_WANTS_HAVOC) && search_has(search, STAGE_HAVOC);
    bool any = false;
    Delivery delivery = {0};
    for (unsigned round = 0; round < MAX_DELIVERIES && (!round || delivery.more); round++) {
        if (!trials_can_run(trials) ||
            !custom_mutate(trials->custom, order, &search->rng, &delivery, &trials->error))
            break;
        for (size_t i = 0; i < delivery.count; i++) {
            /* A turn without a run would look like a mutator that has nothing to give. */
            (i ? trials_propose : trials_add)(trials, delivery.mutants[i]);
            if (stacks && rng_one_in(&search->rng, STACKED_ONE_IN))
                add_stacked(search, turn, delivery.mutants[i]);
        }
        trials_run(trials, 0);
        any |= delivery.count;
    }
    return any;
}

static bool mutate_entry(Search *search, Entry *entry) {
    Trials *trials = &search->trials;
    Dictionary *frontier = dictionary_new();
    if (search_has(search, STAGE_TOKENS))
        tokens_at_frontier(frontier, &trials->program, trials->coverage,
                           corpus_trace(trials->corpus, entry));
    custom_tokens_observe(search, entry, frontier);
    Order order = {.input = entry->input,
                   .entry = entry->index,
                   .wanted = MAX(TURN_NANOS / (entry->nanos + MUTANT_NANOS), MIN_WANTED),
                   .dictionaries = {search->options->dictionary, search->learnt, frontier},
                   .timeout_ms = trials->stats.timeout_ms};
    for (size_t i = 0; i < CUSTOM_PARTNERS; i++) {
        size_t index = rng_below(&search->rng, corpus_size(trials->corpus));
        order.partners[i] = corpus_entry(trials->corpus, index)->input;
    }
    Turn turn = turn_of(search, entry);
    turn.material.partner = order.partners[0];
    bool any = try_mutants(search, &turn, &order);
    dictionary_free(frontier);
    return any;
}

bool custom_stage(Search *search) {
    Trials *trials = &search->trials;
    if (!custom_can(trials->custom, MIRAGE_MUTATES))
        return false;
    bool any = false;
    for (unsigned pick = 0; !any && pick < MAX_PICKS && trials_can_run(trials); pick++) {
        Entry *entry = search_pick(search);
        if (!entry->trimmed && entry->picks && custom_can(trials->custom, MIRAGE_TRIMS) &&
            search_has(search, STAGE_TRIM))
            entry = trim_entry(search, entry);
        trials_switch(trials, STAGE_CUSTOM, LANE_SOURCE);
        uint64_t start = trials_now(trials);
        double before = trials->reward;
        any = mutate_entry(search, entry);
        entry->picks++;
        if (trials->reward - before < EDGE_REWARD)
            corpus_charge(trials->corpus, entry,
                          (float)MAX(trials_now(trials) - start, TURN_NANOS) / NANOS_PER_MILLI);
    }
    return any;
}
