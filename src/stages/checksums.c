/* Runs havoc with the known checksums passed by force, and repairs what any stage finds that way.
 */
#include "search/checksum_repair.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "stages/stage.h"

typedef struct ChecksumsStage {
    Runner *runner;
    Rng *rng;
    Picker *picker;
    MutationEngine *engine;
    ChecksumRepair *checksums;
} ChecksumsStage;

static void repair(void *self) {
    ChecksumsStage *stage = self;
    checksum_repair_run(stage->checksums);
}

static bool take_turn(void *self) {
    ChecksumsStage *stage = self;
    if (!checksum_repair_knows_any(stage->checksums))
        return false;
    Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    runner_use(stage->runner, checksum_repair_plan(stage->checksums, "checksums", true));
    mutation_engine_fuzz(stage->engine, entry);
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    ChecksumsStage stage = {.runner = runner,
                            .rng = options->rng,
                            .picker = options->picker,
                            .engine = options->engine,
                            .checksums = options->checksums};
    return memory_copy(&stage, sizeof stage);
}

const Stage checksums_stage = {
    .create = create, .turn = take_turn, .destroy = free, .after_any_turn = repair};
