#include "stages/techniques.h"

#include "stages/stage.h"

extern const Stage havoc_stage, study_stage, phantom_stage, transplant_stage, climb_stage,
    scout_stage, hot_bytes_stage, sweep_stage, tokens_stage, lengths_stage, checksums_stage,
    hazards_stage, crashes_stage, custom_stage, aim_stage, aimed_hazards_stage, options_stage,
    inflate_stage, chains_stage, phrases_stage, state_stage;

/* The least shares leave most of the time to be earned. Between stages that are owed the same time,
 * the earlier row goes first. */
static const Technique table[] = {
    {SEEDS_ACCOUNT, .summary = "runs the seeds and other workers' entries"},
    {"options", "learns and changes the options, with @@options", .stage = &options_stage,
     .least_share = 0.2},
    {"havoc", "stacks blind mutations and splices entries", .stage = &havoc_stage,
     .least_share = 0.25, .rival = "phrases"},
    {"trim", .summary = "removes the bytes that an entry does not need"},
    {"taint", "finds the bytes behind each condition", .stage = &study_stage, .least_share = 0.06},
    {"phantom", "fuzzes the phantom variant to find donors", .stage = &phantom_stage,
     .least_share = 0.02},
    {"transplant", "moves donors' bytes into entries", "phantom", &transplant_stage, 0.01,
     .credits = "phantom"},
    {"climb", "raises counts and totals towards their limits", "solver phantom", &climb_stage,
     .least_share = 0.03},
    {"taint", .stage = &scout_stage, .least_share = 0.1},
    {"taint", .stage = &hot_bytes_stage, .least_share = 0.01},
    {"state", "explores the values of variables that hold state", "solver phantom", &state_stage,
     .least_share = 0.03},
    {"sweep", "tries every value of a deciding byte", "solver taint", &sweep_stage,
     .least_share = 0.01},
    {"chains", "passes one check after another where coverage shows none", "solver taint",
     &chains_stage, .least_share = 0.02},
    {"tokens", "inserts the constants of an entry's own frontier", "solver", &tokens_stage,
     .least_share = 0.01},
    {"lengths", "resizes data and keeps its length fields true", "solver taint", &lengths_stage,
     .least_share = 0.01},
    {"checksums", "mutates behind checksums and repairs them", "solver taint", &checksums_stage,
     .least_share = 0.02},
    {"inflate", "mutates and solves the bytes inside deflate streams", "solver taint",
     &inflate_stage, .least_share = 0.06},
    {"hazards", "pushes indices, lengths and depths over their limits", "solver taint",
     &hazards_stage, .least_share = 0.1},
    {"crashes", "mutates crashing inputs to find the bugs beside theirs", "solver", &crashes_stage,
     .least_share = 0.08},
    {"phrases", "learns the language of a text, and changes whole phrases", "solver",
     &phrases_stage, .least_share = 0.15},
    {"custom", "calls the harness's custom mutator, and --mutator's", .stage = &custom_stage,
     .least_share = 0.25},
    {"aim", "varies paths and values through the lines of a change", .stage = &aim_stage,
     .least_share = 0.4},
    {"hazards", .stage = &aimed_hazards_stage, .least_share = 0.2},
    {"snapshot", "runs main() again in one process, in place of a fork", .no_account = true},
    {"deferral", "skips what main() does before it touches the input", "snapshot",
     .no_account = true},
    {"checks", "finds memory errors that do not crash the target", .no_account = true},
    {"solver", "climb, those from state to crashes, and all below", .no_account = true},
    {RESTART_ACCOUNT, "starts afresh from a few entries on a plateau", .needs = "solver"},
    {"tables", "counts the values of constant tables as coverage", "solver", .no_account = true},
    {"frontier", "prefers entries with much uncovered code in reach", "solver", .no_account = true},
    {"adaptive", "lets havoc learn which mutations pay", "solver", .no_account = true},
};

size_t technique_count(void) {
    return COUNT_OF(table) + solver_count;
}

Technique technique_at(size_t index) {
    if (index < COUNT_OF(table))
        return table[index];
    const Solver *solver = &solver_table[index - COUNT_OF(table)];
    return (Technique){solver->name, solver->summary, .needs = "solver taint"};
}

bool technique_can_turn_off(size_t index) {
    Technique technique = technique_at(index);
    return technique.summary && strcmp(technique.name, SEEDS_ACCOUNT) != 0;
}

static bool is_among(const char *name, const char *names) {
    while (names && *names) {
        size_t length = strcspn(names, " ");
        if (length == strlen(name) && memcmp(names, name, length) == 0)
            return true;
        names += length + (names[length] != '\0');
    }
    return false;
}

TechniqueSet technique_set(const char *names) {
    TechniqueSet set = 0;
    for (size_t i = 0; i < technique_count(); i++)
        set |= (TechniqueSet)is_among(technique_at(i).name, names) << i;
    return set;
}

TechniqueSet technique_closure(TechniqueSet without) {
    TechniqueSet before;
    do {
        before = without;
        for (size_t i = 0; i < technique_count(); i++)
            if (technique_set(technique_at(i).needs) & without)
                without |= technique_set(technique_at(i).name);
    } while (without != before);
    return without;
}
