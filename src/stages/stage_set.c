#include "stages/stage_set.h"

#include "runner/stability.h"
#include "schedule/shares.h"
#include "search/mutation_engine.h"
#include "search/study.h"
#include "stages/stage.h"

_Static_assert(MAX_TECHNIQUES <= MAX_SHARES, "each row has a share");
_Static_assert(MAX_TECHNIQUES <= MAX_ACCOUNTS, "each row can have an account");

struct StageSet {
    Runner *runner;
    Rng rng;
    Dictionary *learnt;
    const char *names_on[MAX_TECHNIQUES + 1];
    StageOptions shared;
    Stability stability;
    Shares shares;                /* by row */
    void *states[MAX_TECHNIQUES]; /* by row; NULL for one that takes no turns */
    TechniqueSet opened;          /* the rows that have had their opening */
};

static void make_shared(StageSet *set, const StageSetOptions *options) {
    Runner *runner = set->runner;
    Rng *rng = &set->rng;
    StageOptions *shared = &set->shared;
    *shared = (StageOptions){.techniques = set->names_on,
                             .phantom_share = options->phantom_share,
                             .team = options->team,
                             .rng = rng,
                             .custom = options->custom,
                             .removed = options->removed};
    for (size_t i = 0; i < solver_count; i++)
        shared->solvers |= (SolverSet)stage_is_on(shared, solver_table[i].name) << i;
    Dictionary *learnt = stage_is_on(shared, "tokens") ? set->learnt : NULL;
    shared->picker = picker_new(runner_program(runner), runner_coverage(runner),
                                runner_corpus(runner), stage_is_on(shared, "frontier"));
    shared->notes = notes_new();
    shared->engine = mutation_engine_new(
        runner, shared->notes, (Material){.dictionaries = {options->dictionary, set->learnt}},
        stage_is_on(shared, "adaptive"), rng);
    shared->checksums = checksum_repair_new(runner, rng);
    shared->flipper = compare_flipper_new(
        runner, &(CompareFlipperOptions){.solvers = shared->solvers,
                                         .lengths = stage_is_on(shared, "lengths"),
                                         .words = learnt,
                                         .team = options->team,
                                         .checksums = shared->checksums,
                                         .rng = rng});
    shared->study =
        study_new(runner, &(StudyOptions){.picker = shared->picker,
                                          .notes = shared->notes,
                                          .flipper = shared->flipper,
                                          .checksums = shared->checksums,
                                          .detects_checksums = stage_is_on(shared, "checksums"),
                                          .learnt = learnt,
                                          .rng = rng});
}

static Share *share_of(StageSet *set, const char *name) {
    return &set->shares.items[__builtin_ctzll(technique_set(name))];
}

/* The stages of an aimed campaign make the others move up. */
static void fit_floors(Shares *shares) {
    const double guaranteed = 0.85;
    double sum = 0;
    for (size_t i = 0; i < shares->count; i++)
        sum += shares->items[i].floor;
    for (size_t i = 0; sum > 1 && i < shares->count; i++)
        shares->items[i].floor *= guaranteed / sum;
}

StageSet *stage_set_new(Runner *runner, const StageSetOptions *options) {
    StageSet *set = memory_new(1, sizeof *set);
    set->runner = runner;
    set->rng = (Rng){options->seed};
    set->learnt = dictionary_new();
    set->shares.count = technique_count();
    for (size_t i = 0, on = 0; i < technique_count(); i++)
        if (!(options->without >> i & 1))
            set->names_on[on++] = technique_at(i).name;
    make_shared(set, options);
    for (size_t i = 0; i < technique_count(); i++) {
        Technique row = technique_at(i);
        if (row.stage && !(options->without >> i & 1))
            set->states[i] = row.stage->create(runner, &set->shared);
        set->shares.items[i].floor = set->states[i] ? row.least_share : 0;
        set->shares.items[i].rival =
            row.rival ? (size_t)__builtin_ctzll(technique_set(row.rival)) + 1 : 0;
    }
    fit_floors(&set->shares);
    Share *phantom = share_of(set, "phantom");
    if (options->phantom_share >= 0 && phantom->floor > 0)
        *phantom = (Share){.floor = options->phantom_share / 100.0, .fixed = true};
    return set;
}

void stage_set_free(StageSet *set) {
    if (!set)
        return;
    for (size_t i = 0; i < technique_count(); i++)
        if (set->states[i])
            technique_at(i).stage->destroy(set->states[i]);
    study_free(set->shared.study);
    compare_flipper_free(set->shared.flipper);
    checksum_repair_free(set->shared.checksums);
    mutation_engine_free(set->shared.engine);
    notes_free(set->shared.notes);
    picker_free(set->shared.picker);
    dictionary_free(set->learnt);
    free(set);
}

void stage_set_drop_retired(StageSet *set) {
    notes_drop_retired(set->shared.notes);
}

/* Returns false if the stage had nothing to do. */
static bool offer_turn(StageSet *set, size_t index) {
    Runner *runner = set->runner;
    Technique row = technique_at(index);
    RunPlan plain = {.account = row.name};
    runner_use(runner, plain);
    runner_begin_turn(runner);
    uint64_t runs = runner_stats(runner)->runs;
    bool busy = row.stage->turn(set->states[index]);
    runner_use(runner, plain);
    if (runner_can_run(runner) && (!busy || runs == runner_stats(runner)->runs))
        return false;
    for (size_t i = 0; i < set->shares.count; i++)
        if (set->states[i] && technique_at(i).stage->after_any_turn)
            technique_at(i).stage->after_any_turn(set->states[i]);
    stability_check(&set->stability, runner);
    return true;
}

bool stage_set_take_turn(StageSet *set) {
    Runner *runner = set->runner;
    uint64_t idle = 0;
    for (size_t next; (next = shares_next(&set->shares, idle)) < set->shares.count;
         idle |= (uint64_t)1 << next) {
        uint64_t start = runner_now(runner);
        double before = runner_reward(runner);
        if (!offer_turn(set, next))
            continue;
        if (technique_at(next).stage->has_opening && !(set->opened >> next & 1)) {
            set->opened |= (TechniqueSet)1 << next;
            return true;
        }
        double reward = runner_reward(runner) - before;
        shares_spend(&set->shares, next, idle, (double)(runner_now(runner) - start), reward);
        if (technique_at(next).credits)
            shares_credit(share_of(set, technique_at(next).credits), reward);
        return true;
    }
    return false;
}
