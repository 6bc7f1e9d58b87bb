#include "stages/mutation_turn.h"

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

Turn turn_of(Search *search, const Entry *entry) {
    const TaintSummary *insight = search_notes(search, entry)->insight;
    Turn turn = {.input = entry->input, .nanos = entry->nanos, .mutation = turn_havoc};
    turn.focus = search_notes(search, entry)->focus;
    turn.material.dictionaries[0] = search->options->dictionary;
    turn.material.dictionaries[1] = search->learnt;
    if (insight) {
        turn.material.hot = insight->hot;
        turn.material.hot_count = insight->hot_count;
    }
    return turn;
}

Recipe turn_havoc(Search *search, const Turn *turn, Mutant *mutant) {
    return havoc_mutate(search->havoc, mutant, &turn->material, &search->rng);
}

static Recipe reframe(Search *search, const Turn *turn, Mutant *mutant) {
    LengthFields frames = *(const LengthFields *)turn->detail;
    for (size_t edits = 1 + rng_below(&search->rng, MAX_EDITS); edits; edits--)
        length_fields_mutate(&frames, mutant, turn->material.partner, &search->rng);
    for (size_t edits = rng_below(&search->rng, MAX_EDITS); edits; edits--)
        havoc_mutate_once(search->havoc, mutant, &turn->material, &search->rng, 0, MUTATOR_RESIZES);
    return (Recipe){0};
}

void turn_keep_frames(Turn *turn, const LengthFields *frames) {
    turn->mutation = reframe;
    turn->detail = frames;
}

/* Recent entries hold what the others have not been crossed with yet. */
static const Entry *any_partner(Search *search) {
    const Corpus *corpus = search->runner.corpus;
    size_t size = corpus_size(corpus);
    size_t index = rng_below(&search->rng, size);
    if (rng_one_in(&search->rng, 2))
        index = size - 1 - rng_below(&search->rng, index / 4);
    return corpus_entry(corpus, index);
}

static size_t capacity_for(Search *search, size_t size) {
    size_t capacity =
        rng_one_in(&search->rng, LEAP_ONE_IN) ? size * 2 + LEAP : size + size / 2 + GROWTH;
    return MIN(capacity, search->options->executor.max_input);
}

Batch turn_take(Search *search, Turn *turn) {
    Runner *runner = &search->runner;
    Recipe recipes[EXECUTOR_MAX_BATCH];
    size_t cursors[EXECUTOR_MAX_BATCH];
    size_t runs = MIN(MAX(TURN_NANOS / (turn->nanos + 1), MIN_TURN_RUNS), EXECUTOR_MAX_BATCH);
    /* The first turns are short, so that unstable edges are known before they have made many
     * entries. */
    runs = MIN(runs, MIN_TURN_RUNS + runner->stats.runs / 8);
    runner_run(runner, 0);
    size_t made = 0, refused = 0;
    while (made < runs && (!made || refused < MAX_REFUSALS * runs)) {
        size_t capacity = capacity_for(search, turn->input.size);
        Mutant mutant = {runner_reserve(runner, capacity), turn->input.size, capacity,
                         (size_t)turn->focus - 1};
        if (!mutant.data)
            break;
        if (made % RUNS_PER_PARTNER == 0) {
            const Entry *partner = any_partner(search);
            turn->material.partner = partner->input;
            turn->material.partner_focus = search_notes(search, partner)->focus;
        }
        memcpy(mutant.data, turn->input.data, mutant.size);
        recipes[made] = turn->mutation(search, turn, &mutant);
        if (!failure_filter_admits(runner->filter, (Bytes){mutant.data, mutant.size}) &&
            refused++ < MAX_REFUSALS * runs)
            continue;
        cursors[made++] = mutant.cursor;
        runner_commit(runner, mutant.size);
    }

    Batch batch = runner_run(runner, 0);
    uint64_t spent = 0;
    for (size_t i = 0; i < MIN(batch.count, made); i++) {
        uint64_t cost = runner_cost(runner, &batch.runs[i]);
        spent += cost;
        if (recipes[i].mutators)
            havoc_learn(search->havoc, recipes[i], batch.finds[i].reward, (float)cost);
        if (batch.finds[i].entry)
            search_focus(search, batch.finds[i].entry, cursors[i]);
    }
    if (batch.count)
        turn->nanos = (turn->nanos + spent / batch.count) / 2;
    return batch;
}

void turn_take_on(Search *search, Turn *turn, Entry *entry) {
    Runner *runner = &search->runner;
    uint64_t start = runner_now(runner);
    double before = runner->reward;
    turn_take(search, turn);
    entry->nanos = turn->nanos;
    entry->picks++;
    float millis = (float)(runner_now(runner) - start) / NANOS_PER_MILLI;
    if (runner->reward - before < EDGE_REWARD)
        corpus_charge(runner->corpus, entry, millis);
}
