#include "stages/stages.h"

#define SOLVER (1U << FEATURE_SOLVER)
#define TAINT (1U << STAGE_TAINT)
#define PHANTOM (1U << STAGE_PHANTOM)

static const struct {
    const char *name;
    FeatureSet needs;
    const char *summary;
} features[FEATURE_COUNT] = {
    [STAGE_SEEDS] = {"seeds", 0, "runs the seeds and other workers' entries"},
    [STAGE_HAVOC] = {"havoc", 0, "stacks blind mutations and splices entries"},
    [STAGE_TRIM] = {"trim", 0, "removes the bytes that an entry does not need"},
    [STAGE_PHANTOM] = {"phantom", 0, "fuzzes the phantom variant to find donors"},
    [STAGE_TRANSPLANT] = {"transplant", PHANTOM, "moves donors' bytes into entries"},
    [STAGE_TAINT] = {"taint", 0, "finds the bytes behind each condition"},
    [STAGE_OPERANDS] = {"operands", SOLVER | TAINT, "writes what a field is compared with into it"},
    [STAGE_ARITHMETIC] = {"arithmetic", SOLVER | TAINT, "solves conditions on computed values"},
    [STAGE_SWEEP] = {"sweep", SOLVER | TAINT, "tries every value of a deciding byte"},
    [STAGE_INFER] = {"infer", SOLVER | TAINT, "finds deciding bytes whose labels were lost"},
    [STAGE_TOKENS] = {"tokens", SOLVER, "inserts the constants of an entry's own frontier"},
    [STAGE_LENGTHS] = {"lengths", SOLVER | TAINT, "resizes data and keeps its length fields true"},
    [STAGE_CHECKSUMS] = {"checksums", SOLVER | TAINT, "mutates behind checksums and repairs them"},
    [STAGE_CLIMB] = {"climb", SOLVER | PHANTOM, "raises counts and totals towards their limits"},
    [STAGE_CUSTOM] = {"custom", 0, "calls the harness's custom mutator, and --mutator's"},
    [FEATURE_TABLES] = {"tables", SOLVER, "counts the values of constant tables as coverage"},
    [FEATURE_FRONTIER] = {"frontier", SOLVER, "prefers entries with much uncovered code in reach"},
    [FEATURE_ADAPTIVE] = {"adaptive", SOLVER, "lets havoc learn which mutations pay"},
    [FEATURE_SOLVER] = {"solver", 0, "everything from operands to adaptive, except custom"},
    [FEATURE_SNAPSHOT] = {"snapshot", 0, "runs main() again in one process, in place of a fork"},
};

const char *feature_name(Feature feature) {
    return features[feature].name;
}

const char *feature_summary(Feature feature) {
    return features[feature].summary;
}

FeatureSet feature_closure(FeatureSet without) {
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        if (features[feature].needs & without)
            without |= 1U << feature;
    return without;
}
