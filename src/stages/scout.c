/* New entries come faster than full studies can take them. This stage studies the entry that
 * reaches the most uncovered code, and looks only at the frontier. */
#include "search/study.h"
#include "stages/stage.h"

typedef struct ScoutStage {
    Picker *picker;
    Study *study;
    SolverSet solvers;
} ScoutStage;

static bool take_turn(void *self) {
    ScoutStage *stage = self;
    Entry *entry = stage->solvers ? picker_most_promising(stage->picker) : NULL;
    if (entry)
        study_entry(stage->study, entry, (FlipScope){.all_sites = true});
    return entry;
}

static void *create(Runner *runner, const StageOptions *options) {
    (void)runner;
    ScoutStage stage = {
        .picker = options->picker, .study = options->study, .solvers = options->solvers};
    return memory_copy(&stage, sizeof stage);
}

const Stage scout_stage = {.create = create, .turn = take_turn, .destroy = free};
