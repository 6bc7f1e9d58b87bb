#include "search/aimed_splicer.h"

#include "coverage/variety.h"

#include <math.h>
#include <string.h>

#define NEAR_REACH (DISTANCE_CHANGED + 5U)
#define FEATURE_DRAWS 8U
#define ENTRY_DRAWS 16U
/* What the change reads must come before it, and what it writes after it. */
#define REVERSE_ONE_IN 3U
#define CUT_UNITS 6U /* the powers of two from 2 on */
/* A trace does not tell which of two lines ran first, so one input for each counter is too few. */
#define KEPT_PER_COUNTER 6U
/* This many are kept at once, and more with the root of the turns. */
#define FIRST_KEPT 8U

void aimed_splicer_free(AimedSplicer *splicer) {
    free(splicer->counters.items);
    map_free(&splicer->kept);
    map_free(&splicer->tries);
}

static void gather_counters(AimedSplicer *splicer, const AimedCode *code, const Program *program) {
    if (splicer->code == code)
        return;
    splicer->code = code;
    splicer->counters.count = 0;
    for (uint32_t i = 0; i < program->counters.count; i++)
        if (code->counters[i] > DISTANCE_CHANGED && code->counters[i] <= NEAR_REACH)
            LIST_ADD(&splicer->counters, i);
}

static bool hits(Trace trace, uint32_t counter) {
    for (size_t i = 0; i < trace.size; i++)
        if (hit_counter(trace.hits[i]) == counter)
            return true;
    return false;
}

/* One that the trace lacks: near, and seldom tried or joined to the change so far. May be NULL. */
static const Feature *draw_feature(AimedSplicer *splicer, Corpus *corpus, Trace trace, Rng *rng) {
    const Feature *best = NULL;
    float most = 0;
    for (unsigned draw = 0; splicer->counters.count && draw < FEATURE_DRAWS; draw++) {
        uint32_t counter = splicer->counters.items[rng_below(rng, splicer->counters.count)];
        const Feature *feature = corpus_feature(corpus, counter);
        float worth = nearness_of_distance(splicer->code->counters[counter]) *
                      (float)rng_fraction(rng) / (float)(1 + map_get(&splicer->kept, counter)) /
                      (float)(1 + map_get(&splicer->tries, counter));
        if (feature && worth > most && !hits(trace, counter)) {
            most = worth;
            best = feature;
        }
    }
    return best;
}

/* The best entry of a feature has been trimmed of all else, such as the value behind a key. */
static Bytes draw_partner(Corpus *corpus, const Feature *feature, Rng *rng) {
    for (unsigned draw = 0; draw < ENTRY_DRAWS; draw++) {
        const Entry *entry = corpus_draw(corpus, rng);
        if (corpus_hits(corpus, entry, feature->counter, feature->counter + 1))
            return entry->input;
    }
    return feature->best->input;
}

/* Records tend to start at round offsets. */
static size_t draw_cut(size_t size, size_t unit, Rng *rng) {
    return rng_below(rng, size / unit + 1) * unit;
}

/* One input, or a piece of it, and then the end of the other. */
static Recipe splice(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    (void)havoc;
    Bytes own = turn->input, partner = *(const Bytes *)turn->detail;
    size_t unit = rng_one_in(rng, 2) ? 1 : (size_t)2 << rng_below(rng, CUT_UNITS);
    size_t end = rng_one_in(rng, 4) ? own.size : draw_cut(own.size, unit, rng);
    size_t start = rng_one_in(rng, 2) ? 0 : draw_cut(end, unit, rng);
    size_t from = rng_one_in(rng, 4)   ? MIN(end, partner.size)
                  : rng_one_in(rng, 4) ? 0
                                       : draw_cut(partner.size, unit, rng);
    size_t added = MIN(partner.size - from, mutant->capacity - (end - start));
    memmove(mutant->data, mutant->data + start, end - start);
    if (added)
        memcpy(mutant->data + end - start, partner.data + from, added);
    mutant->cursor = end - start;
    mutant->size = end - start + added;
    return (Recipe){0};
}

static void keep_one(AimedSplicer *splicer, Runner *runner, BatchResult batch, uint32_t counter) {
    if (map_get(&splicer->kept, counter) >= KEPT_PER_COUNTER ||
        splicer->all_kept >= FIRST_KEPT + 2 * (uint32_t)sqrtf((float)splicer->turns))
        return;
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.runs[i].status != RUN_OK || batch.finds[i].entry)
            continue;
        Trace trace = runner_trace(runner, &batch.runs[i]);
        if (!hits(trace, counter) || !variety_reaches(splicer->code, trace, DISTANCE_CHANGED))
            continue;
        ++*map_at(&splicer->kept, counter);
        splicer->all_kept++;
        Buffer input = {0};
        buffer_assign(&input, batch.runs[i].input);
        runner_keep(runner, buffer_bytes(&input));
        buffer_free(&input);
        return;
    }
}

bool aimed_splicer_splice(AimedSplicer *splicer, Runner *runner, MutationEngine *engine,
                          Entry *entry, Rng *rng) {
    Corpus *corpus = runner_corpus(runner);
    gather_counters(splicer, nearness_code(coverage_nearness(runner_coverage(runner))),
                    runner_program(runner));
    Trace trace = corpus_trace(corpus, entry);
    const Feature *wanted = variety_reaches(splicer->code, trace, DISTANCE_CHANGED)
                                ? draw_feature(splicer, corpus, trace, rng)
                                : NULL;
    if (!wanted)
        return false;
    uint32_t counter = wanted->counter;
    Bytes partner = draw_partner(corpus, wanted, rng);
    MutationTurn turn = mutation_engine_turn(engine, entry);
    if (rng_one_in(rng, REVERSE_ONE_IN)) {
        turn.input = partner;
        partner = entry->input;
    }
    turn.mutation = splice;
    turn.detail = &partner;
    splicer->turns++;
    ++*map_at(&splicer->tries, counter);
    BatchResult batch = mutation_engine_run(engine, &turn);
    /* A run may have loaded a library, whose counters the gathered distances lack. */
    if (splicer->code == nearness_code(coverage_nearness(runner_coverage(runner))))
        keep_one(splicer, runner, batch, counter);
    return true;
}
