/* MirageFuzz's taint variant: gives random values to the bytes that decide a site on the frontier.
 * Transplants and solvers both do the same job better, so it works only without them. */
#include "mutate/aimed.h"
#include "search/mutation_engine.h"
#include "search/notes.h"
#include "stages/stage.h"

#define CERTAIN_TURNS 8U

typedef struct HotBytesStage {
    Runner *runner;
    Rng *rng;
    Notes *notes;
    MutationEngine *engine;
    bool needed;
    Attempts attempts; /* by site */
} HotBytesStage;

static Recipe randomise(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    (void)havoc;
    const HotCompare *compare = turn->detail;
    aimed_change_bytes(mutant, compare->offsets, compare->offset_count, rng);
    return (Recipe){0};
}

static bool take_turn(void *self) {
    HotBytesStage *stage = self;
    if (!stage->needed)
        return false;
    const Entry *entry = NULL;
    const HotCompare *compare =
        notes_draw_compare(stage->notes, runner_coverage(stage->runner), &stage->attempts,
                           CERTAIN_TURNS, stage->rng, &entry);
    if (!compare)
        return false;
    MutationTurn turn = {
        .input = entry->input, .nanos = entry->nanos, .mutation = randomise, .detail = compare};
    mutation_engine_run(stage->engine, &turn);
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    HotBytesStage stage = {.runner = runner,
                           .rng = options->rng,
                           .notes = options->notes,
                           .engine = options->engine,
                           .needed =
                               !stage_is_on(options, "phantom") && !stage_is_on(options, "solver")};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    HotBytesStage *stage = self;
    attempts_free(&stage->attempts);
    free(stage);
}

const Stage hot_bytes_stage = {.create = create, .turn = take_turn, .destroy = destroy};
