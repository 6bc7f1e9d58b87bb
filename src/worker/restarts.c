#include "worker/restarts.h"

#include "base/clock.h"
#include "base/rng.h"
#include "schedule/plateau.h"
#include "schedule/shares.h"

#include <math.h>

/* On a plateau, the sides get these parts of the time whatever they find. */
#define LEAST_MAIN_SHARE 0.25
#define LEAST_RESTART_SHARE 0.1
/* Changing sides costs a pass over all counters. */
#define SLICE_NANOS (100 * NANOS_PER_MILLI)
/* A restart waits for progress for this part of the main search's time. */
#define RESTART_PATIENCE_ONE_IN 16U
/* It has from one entry up to two to this power. */
#define MAX_ENTRY_BITS 4U

typedef enum SearchSide {
    SIDE_MAIN,
    SIDE_RESTART,
    SIDES
} SearchSide;

struct Restarts {
    Runner *runner;
    StageSetOptions options;
    uint64_t patience;
    Rng rng;
    StageSet *stages[SIDES]; /* the restart's are NULL between two restarts */
    Plateau plateaus[SIDES];
    Shares shares; /* by side, and only for the time on a plateau */
    SearchSide side;
    uint64_t slice_nanos; /* that this side has had in a row */
};

Restarts *restarts_new(Runner *runner, StageSet *stages, const StageSetOptions *options,
                       uint64_t patience) {
    Restarts *restarts = memory_new(1, sizeof *restarts);
    restarts->runner = runner;
    restarts->options = *options;
    restarts->options.team = NULL; /* its frontier is not the cluster's */
    /* The target has one table of known states, which belongs to the main search. */
    restarts->options.without |= technique_set("state");
    restarts->patience = patience;
    restarts->rng = (Rng){rng_mix(options->seed)};
    restarts->stages[SIDE_MAIN] = stages;
    restarts->shares.count = SIDES;
    restarts->shares.items[SIDE_MAIN].floor = LEAST_MAIN_SHARE;
    restarts->shares.items[SIDE_RESTART].floor = LEAST_RESTART_SHARE;
    return restarts;
}

static void end_restart(Restarts *restarts) {
    stage_set_free(restarts->stages[SIDE_RESTART]);
    restarts->stages[SIDE_RESTART] = NULL;
    restarts->plateaus[SIDE_RESTART] = (Plateau){0};
    runner_end_restart(restarts->runner);
}

void restarts_free(Restarts *restarts) {
    if (restarts)
        end_restart(restarts);
    free(restarts);
}

/* The best entry of an edge, and the rarer the edge, the likelier. NULL if all are slow. */
static const Entry *draw_entry(const Corpus *corpus, Rng *rng) {
    size_t count;
    const Feature *features = corpus_features(corpus, &count);
    const Entry *drawn = NULL;
    double total = 0;
    for (const Feature *feature = features; feature < features + count; feature++) {
        if (!feature->any_bucket || feature->best->slow_ms || feature->best->ignores_file)
            continue;
        double weight = 1 / sqrt(feature->holders);
        total += weight;
        drawn = rng_fraction(rng) * total <= weight ? feature->best : drawn;
    }
    return drawn;
}

static void begin_restart(Restarts *restarts, const Corpus *main_corpus) {
    Runner *runner = restarts->runner;
    for (size_t left = (size_t)1 << rng_below(&restarts->rng, MAX_ENTRY_BITS + 1); left; left--) {
        const Entry *entry = draw_entry(main_corpus, &restarts->rng);
        if (entry)
            runner_add(runner, entry->input);
    }
    runner_run(runner, 0);
    if (!corpus_size(runner_corpus(runner)))
        return;
    restarts->options.seed = rng_next(&restarts->rng);
    restarts->stages[SIDE_RESTART] = stage_set_new(runner, &restarts->options);
}

/* Returns false if the restart had nothing to do. */
static bool take_restart_turn(Restarts *restarts) {
    Runner *runner = restarts->runner;
    const Corpus *main_corpus = runner_corpus(runner);
    uint64_t start = runner_now(runner);
    runner_enter_restart(runner);
    if (!restarts->stages[SIDE_RESTART])
        begin_restart(restarts, main_corpus);
    StageSet *stages = restarts->stages[SIDE_RESTART];
    bool busy = stages && stage_set_take_turn(stages);
    Plateau *own = &restarts->plateaus[SIDE_RESTART];
    plateau_note(own, runner_now(runner) - start, coverage_edge_count(runner_coverage(runner)));
    runner_leave_restart(runner);
    /* None may outlast the main search's time so far, since the next may do better. */
    uint64_t main_nanos = restarts->plateaus[SIDE_MAIN].nanos;
    if (!busy || own->nanos > main_nanos ||
        plateau_is_reached(own, main_nanos / RESTART_PATIENCE_ONE_IN))
        end_restart(restarts);
    return busy;
}

/* A restart that has begun is finished, even if the main search has made progress meanwhile. */
static bool is_sharing(const Restarts *restarts) {
    return restarts->stages[SIDE_RESTART] ||
           plateau_is_reached(&restarts->plateaus[SIDE_MAIN], restarts->patience);
}

bool restarts_take_turn(Restarts *restarts) {
    Runner *runner = restarts->runner;
    bool sharing = is_sharing(restarts);
    if (!sharing || restarts->slice_nanos >= SLICE_NANOS) {
        restarts->side = sharing ? (SearchSide)shares_next(&restarts->shares, 0) : SIDE_MAIN;
        restarts->slice_nanos = 0;
    }
    SearchSide side = restarts->side;
    uint64_t start = runner_now(runner);
    double before = runner_main_reward(runner);
    if (side == SIDE_RESTART && !take_restart_turn(restarts))
        restarts->side = SIDE_MAIN;
    if (restarts->side == SIDE_MAIN && !stage_set_take_turn(restarts->stages[SIDE_MAIN]))
        return false;
    uint64_t nanos = runner_now(runner) - start;
    plateau_note(&restarts->plateaus[SIDE_MAIN], restarts->side == SIDE_MAIN ? nanos : 0,
                 coverage_edge_count(runner_coverage(runner)));
    restarts->slice_nanos += nanos;
    if (sharing)
        shares_spend(&restarts->shares, side, 0, (double)nanos,
                     runner_main_reward(runner) - before);
    return true;
}
