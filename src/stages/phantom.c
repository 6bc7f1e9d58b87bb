/* The phantom's half of MirageFuzz's Algorithm 2: fuzzes the inputs that came closest to outcomes
 * that the source lacks, until they take them. */
#include "cluster/team.h"
#include "mutate/aimed.h"
#include "search/mutation_engine.h"
#include "search/notes.h"
#include "search/pick.h"
#include "stages/stage.h"

#define SEEDS_PER_TURN 64U
#define DRAWS 12U
/* An outcome at a site that the source has not reached yet cannot be transplanted yet either. */
#define UNREACHED_WORTH 0.25
/* Where no byte is known to decide a site, often none does. */
#define UNAIMED_WORTH 0.25
#define HAVOC_ONE_IN 4U
/* Every watched site slows the phantom, so most turns watch only their own and its neighbours. */
#define WIDE_ONE_IN 4U
#define ENTRY_ONE_IN 3U
#define NEIGHBOURS 32U

typedef struct PhantomStage {
    Runner *runner;
    const Program *program;
    TaintLog *log;
    Rng *rng;
    Picker *picker;
    Notes *notes;
    MutationEngine *engine;
    Team *team;
    bool taints;
    size_t entries_run;
    size_t donors_taken;   /* from other hosts */
    size_t last_place;     /* of the donors, at which it last worked */
    uint64_t run_nanos[2]; /* what its runs have lately cost, watching few sites and all */
    Buffer candidate;
} PhantomStage;

/* The phantom starts from the same seeds, and sees each later entry of the source as well. */
static bool run_new_entries(PhantomStage *stage) {
    const Corpus *corpus = runner_corpus(stage->runner);
    size_t added = 0;
    for (; stage->entries_run < corpus_size(corpus) && added < SEEDS_PER_TURN;
         stage->entries_run++) {
        const Entry *entry = corpus_entry(corpus, stage->entries_run);
        if (entry->favoured_for) {
            runner_add(stage->runner, entry->input);
            added++;
        }
    }
    for (; added < SEEDS_PER_TURN &&
           team_take_donor(stage->team, &stage->donors_taken, &stage->candidate);
         added++)
        runner_add(stage->runner, buffer_bytes(&stage->candidate));
    runner_run(stage->runner, 0);
    return added;
}

static double worth(PhantomStage *stage, const ClosestInput *place) {
    if (!place->score || place->score == MIRAGE_TAKEN)
        return 0;
    uint32_t site = stage->program->counters.items[place->counter].site;
    if (!team_owns(stage->team, site))
        return 0;
    double value = coverage_log_worth(runner_coverage(stage->runner), place->counter);
    value *= coverage_reaches(runner_coverage(stage->runner), site) ? 1 : UNREACHED_WORTH;
    value *= place->aimed && !place->offset_count ? UNAIMED_WORTH : 1;
    /* Having come closer before is the best sign that it can come closer again. */
    return value * (1 + place->rises) * (1 + place->rises) /
           ((1.0 + place->attempts) * (1 + place->group));
}

static ClosestInput *choose_place(PhantomStage *stage) {
    const Donors *donors = runner_donors(stage->runner);
    size_t count = donors_place_count(donors);
    ClosestInput *best = NULL;
    double most = 0;
    for (unsigned draw = 0; count && (draw < DRAWS || (!best && draw < DRAWS * DRAWS)); draw++) {
        ClosestInput *place = donors_place(donors, draw ? rng_below(stage->rng, count)
                                                        : MIN(stage->last_place, count - 1));
        double value = worth(stage, place);
        if (value > most) {
            most = value;
            best = place;
        }
    }
    return best;
}

/* Finds the bytes behind the site's occurrences in the place's group. */
static void aim(PhantomStage *stage, ClosestInput *place) {
    uint32_t number = stage->program->counters.items[place->counter].site;
    place->aimed = true;
    place->offset_count = 0;
    if (!runner_taint(stage->runner, place->input, run_plan_log_hoisted(&number, 1)))
        return;
    const Site *site = &stage->program->sites.items[number];
    size_t seen = 0;
    for (size_t i = 0; i < stage->log->compares.count; i++) {
        const MirageCompare *compare = &stage->log->compares.items[i];
        if (compare->site != number || compare->hoisted != !!(site->flags & MIRAGE_SITE_HOISTED) ||
            mirage_occurrence_group(compare->occurrence) != place->group ||
            !rng_one_in(stage->rng, ++seen))
            continue;
        Origins origins;
        origins_find(stage->log, compare, site->kind, SIDE_BOTH, &origins);
        place->offset_count =
            (uint8_t)origins_sample(&origins, place->offsets, AIM_OFFSETS, stage->rng);
    }
}

static Recipe approach(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    if (!turn->material.hot_count || rng_one_in(rng, HAVOC_ONE_IN))
        havoc_mutate(havoc, mutant, &turn->material, rng);
    else
        aimed_change_bytes(mutant, turn->material.hot, turn->material.hot_count, rng);
    return (Recipe){0};
}

/* The source's newest entries put the program into states that no closeness leads to. */
static void fuzz_entry(PhantomStage *stage) {
    const Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    const LengthFields *fields = notes_of(stage->notes, entry)->lengths;
    MutationTurn turn = mutation_engine_turn(stage->engine, entry);
    if (fields && fields->count && rng_one_in(stage->rng, 2))
        mutation_engine_keep_lengths(&turn, fields);
    turn.nanos = MAX(turn.nanos, stage->run_nanos[true]);
    mutation_engine_run(stage->engine, &turn);
}

static void watch(PhantomStage *stage, size_t first, size_t end) {
    runner_use(stage->runner, (RunPlan){.account = "phantom",
                                        .variant = MIRAGE_PHANTOM,
                                        .first_watched = first,
                                        .end_watched = end});
}

static bool take_turn(void *self) {
    PhantomStage *stage = self;
    watch(stage, 0, SIZE_MAX);
    if (!stage->entries_run || rng_one_in(stage->rng, 2))
        if (run_new_entries(stage))
            return true;
    ClosestInput *place = rng_one_in(stage->rng, ENTRY_ONE_IN) ? NULL : choose_place(stage);
    if (!place) {
        fuzz_entry(stage);
        return true;
    }
    stage->last_place = (size_t)(place - donors_place(runner_donors(stage->runner), 0));
    if (!place->aimed && stage->taints)
        aim(stage, place);
    place->attempts++;
    bool wide = rng_one_in(stage->rng, WIDE_ONE_IN);
    if (!wide) {
        size_t site = stage->program->counters.items[place->counter].site;
        watch(stage, site - MIN(site, NEIGHBOURS), site + NEIGHBOURS);
    }

    /* The turn's own notes may move the place, and free its input. */
    ClosestInput copy = *place;
    buffer_assign(&stage->candidate, place->input);
    MutationTurn turn = {.input = buffer_bytes(&stage->candidate),
                         .nanos = stage->run_nanos[wide]
                                      ? stage->run_nanos[wide]
                                      : corpus_entry(runner_corpus(stage->runner), 0)->nanos,
                         .material = mutation_engine_tokens(stage->engine),
                         .mutation = approach};
    turn.material.hot = copy.offsets;
    turn.material.hot_count = copy.offset_count;
    mutation_engine_run(stage->engine, &turn);
    stage->run_nanos[wide] = turn.nanos;
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    PhantomStage stage = {.runner = runner,
                          .program = runner_program(runner),
                          .log = runner_log(runner),
                          .rng = options->rng,
                          .picker = options->picker,
                          .notes = options->notes,
                          .engine = options->engine,
                          .team = options->team,
                          .taints = stage_is_on(options, "taint")};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    PhantomStage *stage = self;
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage phantom_stage = {.create = create, .turn = take_turn, .destroy = destroy};
