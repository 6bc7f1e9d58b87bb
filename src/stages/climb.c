/* A count, a depth or a total is made by control flow, so no byte has its label, and coverage shows
 * only its doublings up to 128. The phantom measures how far it is from a limit, and this stage
 * keeps every mutant that comes nearer. */
#include "base/clock.h"
#include "cluster/team.h"
#include "corpus/slopes.h"
#include "mutate/aimed.h"
#include "search/checksum_repair.h"
#include "search/mutation_engine.h"
#include "search/pick.h"
#include "solve/flip.h"
#include "stages/stage.h"

/* The other turns look for new slopes, at many sites of one entry at once. */
#define CLIMBS_IN_FOUR 3U
/* A step that can be repeated shows that soon. */
#define REPEATING_MILLIS 1.0F
#define SOLVING_ONE_IN 3U
#define FLIPS_PER_TURN 64U

typedef struct ClimbStage {
    Runner *runner;
    const Program *program;
    Rng *rng;
    Picker *picker;
    MutationEngine *engine;
    ChecksumRepair *checksums;
    Team *team;
    SolverSet solvers;
    Slopes *slopes;
    MirageSlope measured[MIRAGE_MAX_SLOPES]; /* for the runner's plan */
    Buffer candidate;
} ClimbStage;

typedef struct SlopeSurvey {
    uint32_t counters[MIRAGE_MAX_SLOPES];
    size_t count;
    bool ties; /* count as steps */
} SlopeSurvey;

/* The open outcome beside a covered one, if numbers decide between the two. */
static bool open_beside(ClimbStage *stage, uint32_t covered, uint32_t *open) {
    const Site *site = program_site_of(stage->program, covered);
    if (!site || site->kind != MIRAGE_SITE_INTEGER || site->outcomes != 2 || site->bits == 1 ||
        site->flags & MIRAGE_SITE_ADDRESS)
        return false;
    *open = site->counter + (covered == site->counter);
    return coverage_is_open(runner_coverage(stage->runner), *open) &&
           team_owns(stage->team, stage->program->counters.items[covered].site);
}

static void watch(ClimbStage *stage, const SlopeSurvey *survey) {
    Runner *runner = stage->runner;
    for (size_t i = 0; i < survey->count; i++) {
        uint32_t counter = survey->counters[i], site = stage->program->counters.items[counter].site;
        uint32_t first = stage->program->sites.items[site].counter;
        stage->measured[i] =
            (MirageSlope){.site = site,
                          .counter = first,
                          .outcome = counter - first,
                          .nearest = slopes_nearest(stage->slopes, counter) + survey->ties};
    }
    RunPlan plan = checksum_repair_plan(stage->checksums, "climb", true);
    plan.variant = MIRAGE_PHANTOM;
    plan.slopes = stage->measured;
    plan.slope_count = survey->count;
    runner_use(runner, plan);
}

/* `parent` must not be a slope's own input. */
static void note_steps(ClimbStage *stage, const SlopeSurvey *survey, Bytes parent,
                       BatchResult batch) {
    Runner *runner = stage->runner;
    for (size_t i = 0; i < survey->count; i++) {
        MirageSlope seen = stage->measured[i];
        if (!seen.steps || seen.run >= batch.count)
            continue;
        const Run *run = &batch.runs[seen.run];
        float worth = coverage_log_worth(runner_coverage(stage->runner), survey->counters[i]);
        slopes_note(stage->slopes,
                    &(Step){survey->counters[i], worth, seen.nearest, runner_cost(runner, run),
                            run->input, parent, seen.steps > 1});
    }
}

static void measure(ClimbStage *stage, MutationTurn *turn, const SlopeSurvey *survey) {
    watch(stage, survey);
    note_steps(stage, survey, turn->input, mutation_engine_run(stage->engine, turn));
}

/* A step may need a keyword or a magic number, which another call tests and no blind change finds.
 * So the solvers flip the compares of the input, covered or not, and the phantom measures those. */
static void measure_flips(ClimbStage *stage, Bytes input, const SlopeSurvey *survey) {
    Runner *runner = stage->runner;
    TaintLog *log = runner_log(runner);
    if (!checksum_repair_taint(stage->checksums, input))
        return;
    watch(stage, survey);
    Buffer flipped = {0};
    for (size_t draw = 0; draw < MIN(FLIPS_PER_TURN, 4 * log->compares.count); draw++) {
        const MirageCompare *compare =
            &log->compares.items[rng_below(stage->rng, log->compares.count)];
        const Site *site = &stage->program->sites.items[compare->site];
        if (!flip_is_possible(log, site, compare))
            continue;
        uint32_t outcome = flip_other_outcome(site, compare, stage->rng);
        if (!flip_solve(stage->solvers, log, goal_of_compare(stage->program, compare, outcome),
                        stage->rng, &flipped))
            continue;
        /* A step names its run by its place in one batch. */
        if (!runner_reserve(runner, flipped.size))
            break;
        runner_propose(runner, buffer_bytes(&flipped));
    }
    buffer_free(&flipped);
    note_steps(stage, survey, input, runner_run(runner, 0));
}

static bool look_for_slopes(ClimbStage *stage) {
    const Entry *entry = pick_entry(stage->picker, stage->runner, stage->rng);
    Trace trace = corpus_trace(runner_corpus(stage->runner), entry);
    SlopeSurvey survey = {0};
    size_t start = rng_below(stage->rng, trace.size);
    for (size_t i = 0; i < trace.size && survey.count < MIRAGE_MAX_SLOPES; i++)
        survey.count += open_beside(stage, hit_counter(trace.hits[(start + i) % trace.size]),
                                    &survey.counters[survey.count]);
    MutationTurn turn = mutation_engine_turn(stage->engine, entry);
    if (survey.count)
        measure(stage, &turn, &survey);
    return survey.count;
}

/* What made the last step may make the next: it is repeated, or spliced in elsewhere. */
static Recipe step_again(const MutationTurn *turn, const Havoc *havoc, Mutant *mutant, Rng *rng) {
    const Slope *slope = turn->detail;
    uint64_t way = rng_below(rng, 4);
    if (way == 0 && slope->idle < REPEATING_MILLIS && slope->focus &&
        aimed_repeat(mutant, slope->focus - 1, slope->growth, rng))
        return (Recipe){0};
    Material material = turn->material;
    if (way < 2) {
        material.partner = turn->input;
        material.partner_focus = turn->focus;
    }
    havoc_mutate(havoc, mutant, &material, rng);
    return (Recipe){0};
}

static void climb(ClimbStage *stage, Slope *slope) {
    Runner *runner = stage->runner;
    SlopeSurvey survey = {{slope->counter}, 1, slope->idle > 0};
    buffer_assign(&stage->candidate, buffer_bytes(&slope->input));
    MutationTurn turn = {.input = buffer_bytes(&stage->candidate),
                         .nanos = slope->nanos,
                         .focus = slope->focus,
                         .material = mutation_engine_tokens(stage->engine),
                         .mutation = step_again,
                         .detail = slope};
    uint64_t start = runner_now(runner), before = slopes_nearest(stage->slopes, slope->counter);
    if (stage->solvers && rng_one_in(stage->rng, SOLVING_ONE_IN))
        measure_flips(stage, turn.input, &survey);
    else
        measure(stage, &turn, &survey);
    float millis = (float)(runner_now(runner) - start) / NANOS_PER_MILLI;
    slope->nanos = turn.nanos;
    slope->spent += millis;
    slope->idle += slopes_nearest(stage->slopes, slope->counter) == before ? millis : 0;
}

static bool take_turn(void *self) {
    ClimbStage *stage = self;
    Slope *slope;
    /* One that has no distance left, and is still open, was taken by a hoisted copy alone. */
    while ((slope = slopes_best(stage->slopes)) &&
           !(coverage_is_open(runner_coverage(stage->runner), slope->counter) &&
             slopes_nearest(stage->slopes, slope->counter)))
        slopes_drop(stage->slopes, slope);
    if ((!slope || rng_below(stage->rng, 4) >= CLIMBS_IN_FOUR) && look_for_slopes(stage))
        return true;
    if (slope)
        climb(stage, slope);
    return slope;
}

static void *create(Runner *runner, const StageOptions *options) {
    if (options->phantom_share == 0)
        return NULL;
    ClimbStage stage = {.runner = runner,
                        .program = runner_program(runner),
                        .rng = options->rng,
                        .picker = options->picker,
                        .engine = options->engine,
                        .checksums = options->checksums,
                        .team = options->team,
                        .solvers = options->solvers,
                        .slopes = slopes_new()};
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    ClimbStage *stage = self;
    slopes_free(stage->slopes);
    buffer_free(&stage->candidate);
    free(stage);
}

const Stage climb_stage = {.create = create, .turn = take_turn, .destroy = destroy};
