/* Stacks blind mutations of an entry, without looking at how the target treats its bytes. */
#include "search/custom_mutators.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "search/trim.h"
#include "stages/stage.h"

/* Most entries are overtaken within a few turns, and the solvers have use for their spare bytes. */
#define PICKS_BEFORE_TRIM 24U

typedef struct HavocStage {
    Runner *runner;
    Rng *rng;
    Picker *picker;
    MutationEngine *engine;
    CustomMutators *custom;
    bool trims;
} HavocStage;

static bool take_turn(void *self) {
    HavocStage *stage = self;
    Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    if (stage->trims && !entry->trimmed && entry->picks >= PICKS_BEFORE_TRIM)
        entry = trim_entry(stage->runner, stage->custom, entry);
    runner_use(stage->runner, (RunPlan){.account = "havoc"});
    mutation_engine_fuzz(stage->engine, entry);
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    HavocStage stage = {.runner = runner,
                        .rng = options->rng,
                        .picker = options->picker,
                        .engine = options->engine,
                        .custom = options->custom,
                        .trims = stage_is_on(options, "trim")};
    return memory_copy(&stage, sizeof stage);
}

const Stage havoc_stage = {.create = create, .turn = take_turn, .destroy = free};
