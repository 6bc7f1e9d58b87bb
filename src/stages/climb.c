/* A count, a depth or a total is made by control flow, so no byte has its label, and coverage shows
 * only its doublings up to 128. The phantom measures how far it is from a limit, and this stage
 * keeps every mutant that comes nearer. */
#include "base/clock.h"
#include "stages/mutation_turn.h"

/* The other turns look for new slopes, at many sites of one entry at once. */
#define CLIMBS_IN_FOUR 3U
/* A step that can be repeated shows that soon. */
#define REPEATING_MILLIS 1.0F

typedef struct SlopeSurvey {
    uint32_t counters[MIRAGE_MAX_SLOPES];
    size_t count;
    bool ties; /* count as steps */
} SlopeSurvey;

/* The open outcome beside a covered one, if numbers decide between the two. */
static bool open_beside(Search *search, uint32_t covered, uint32_t *open) {
    const Runner *runner = &search->runner;
    const Site *site = program_site_of(&runner->program, covered);
    if (!site || site->kind != MIRAGE_SITE_INTEGER || site->outcomes != 2 || site->bits == 1 ||
        site->flags & MIRAGE_SITE_ADDRESS)
        return false;
    *open = site->counter + (covered == site->counter);
    return coverage_is_open(runner->coverage, *open) &&
           search_owns(search, runner->program.counters.items[covered].site);
}

static void watch(Search *search, const SlopeSurvey *survey) {
    Runner *runner = &search->runner;
    MiragePhantomArea *area = executor_phantom(runner->executor);
    runner_switch(runner, STAGE_CLIMB, runner->forced.count ? LANE_FORCED : LANE_PHANTOM);
    runner->first_watched = runner->end_watched = 0;
    for (size_t i = 0; i < survey->count; i++) {
        uint32_t counter = survey->counters[i], site = runner->program.counters.items[counter].site;
        uint32_t first = runner->program.sites.items[site].counter;
        area->slope_of[site] = (uint8_t)i;
        area->slopes[i] =
            (MirageSlope){.site = site,
                          .counter = first,
                          .outcome = counter - first,
                          .nearest = slopes_nearest(search->slopes, counter) + survey->ties};
        LIST_ADD(&runner->sloped, site);
    }
}

/* Takes a turn, whose input must not be a slope's own, and notes the steps that it made. */
static void measure(Search *search, Turn *turn, const SlopeSurvey *survey) {
    Runner *runner = &search->runner;
    watch(search, survey);
    Batch batch = turn_take(search, turn);
    runner->sloped.count = 0;
    for (size_t i = 0; i < survey->count; i++) {
        MirageSlope seen = executor_phantom(runner->executor)->slopes[i];
        if (!seen.steps || seen.run >= batch.count)
            continue;
        const Run *run = &batch.runs[seen.run];
        float stake = coverage_stake(runner->coverage, survey->counters[i]);
        slopes_note(search->slopes,
                    &(Step){survey->counters[i], stake, seen.nearest, runner_cost(runner, run),
                            run->input, turn->input, seen.steps > 1});
    }
}

static bool look_for_slopes(Search *search) {
    const Entry *entry = search_pick(search);
    Trace trace = corpus_trace(search->runner.corpus, entry);
    SlopeSurvey survey = {0};
    size_t start = rng_below(&search->rng, trace.size);
    for (size_t i = 0; i < trace.size && survey.count < MIRAGE_MAX_SLOPES; i++)
        survey.count += open_beside(search, hit_counter(trace.hits[(start + i) % trace.size]),
                                    &survey.counters[survey.count]);
    Turn turn = turn_of(search, entry);
    if (survey.count)
        measure(search, &turn, &survey);
    return survey.count;
}

/* What made the last step may make the next: it is repeated, or spliced in elsewhere. */
static Recipe step_again(Search *search, const Turn *turn, Mutant *mutant) {
    const Slope *slope = turn->detail;
    uint64_t way = rng_below(&search->rng, 4);
    if (way == 0 && slope->idle < REPEATING_MILLIS && slope->focus &&
        mutate_repeat(mutant, slope->focus - 1, slope->growth, &search->rng))
        return (Recipe){0};
    Material material = turn->material;
    if (way < 2) {
        material.partner = turn->input;
        material.partner_focus = turn->focus;
    }
    havoc_mutate(search->havoc, mutant, &material, &search->rng);
    return (Recipe){0};
}

static void climb(Search *search, Slope *slope) {
    Runner *runner = &search->runner;
    SlopeSurvey survey = {{slope->counter}, 1, slope->idle > 0};
    buffer_assign(&search->candidate, buffer_bytes(&slope->input));
    Turn turn = {.input = buffer_bytes(&search->candidate),
                 .nanos = slope->nanos,
                 .focus = slope->focus,
                 .material = {.dictionaries = {search->options->dictionary, search->learnt}},
                 .mutation = step_again,
                 .detail = slope};
    uint64_t start = runner_now(runner), before = slopes_nearest(search->slopes, slope->counter);
    measure(search, &turn, &survey);
    float millis = (float)(runner_now(runner) - start) / NANOS_PER_MILLI;
    slope->nanos = turn.nanos;
    slope->spent += millis;
    slope->idle += slopes_nearest(search->slopes, slope->counter) == before ? millis : 0;
}

bool climb_stage(Search *search) {
    Slope *slope;
    /* One that has no distance left, and is still open, was taken by a hoisted copy alone. */
    while ((slope = slopes_best(search->slopes)) &&
           !(coverage_is_open(search->runner.coverage, slope->counter) &&
             slopes_nearest(search->slopes, slope->counter)))
        slopes_drop(search->slopes, slope);
    if ((!slope || rng_below(&search->rng, 4) >= CLIMBS_IN_FOUR) && look_for_slopes(search))
        return true;
    if (slope)
        climb(search, slope);
    return slope;
}
