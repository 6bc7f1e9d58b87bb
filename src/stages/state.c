/* In a maze or a protocol, the same edges lead to ever new states. This stage takes turns on one
 * view of each kind, and replaces a view when it has too many states or no more to give. */
#include "base/clock.h"
#include "search/pick.h"
#include "stages/stage.h"
#include "state/views.h"

/* While new edges come faster than this, nothing is held up by state. */
#define QUIET_RUNS 4096U
/* A view has too many states if it has more than an allowance, which is drawn from this and its
 * first doublings, and one for every few runs. Real states come slowly, and noise comes at once. */
#define LEAST_ALLOWANCE 2048U
#define ALLOWANCE_DOUBLINGS 4U
#define RUNS_PER_STATE 4U
#define MAX_VIEW_RUNS (1U << 20)
/* Turns in vain before a view is given up, at the least. */
#define PATIENCE 24U
#define GAP_MARGIN 4U
#define MAX_NEAR_STATES 4096U
#define NEWEST_OFFERED 4U
/* A member that varies alone hides no other, and may have so many times the values. */
#define LONE_MEMBER_FACTOR 8U
#define MOST_RISING_VALUES 192U
/* A millisecond that brings new states is worth this many edges in a tiny program, and half of that
 * in one with SMALL_PROGRAM edges: the more code there is, the less likely it is state that holds
 * the search up. The user has said that annotations matter, so theirs count in any program. */
#define STATE_REWARD 0.3
#define SMALL_PROGRAM 60.0
#define FRUITLESS_TURN_PART 0.25
/* The reward halves once the stage has spent this long without finding an edge. */
#define FADING_MILLIS 200.0

typedef struct Exploration {
    Explorer *explorer;
    bool has_view;
    uint64_t nanos;    /* of a run of the entry that it started from */
    size_t offered;    /* the entries before this one have been */
    uint64_t runs;     /* in this view */
    unsigned idle;     /* turns since its last progress */
    unsigned patience; /* how many of those it gets */
    size_t allowance;
    unsigned most_values; /* of one member */
    uint32_t rising;
    size_t edges; /* when its variables were chosen */
} Exploration;

typedef struct StateStage {
    ExplorerOptions options;
    Picker *picker;
    Exploration variables, conditions, annotations;
    size_t edges;
    uint64_t quiet_since; /* counts runs */
    uint64_t turn_start;
    double fruitless; /* its own milliseconds, halved by each edge that it finds */
} StateStage;

static void offer(Exploration *exploration, const Entry *entry) {
    if (!entry || entry->slow_ms)
        return;
    explorer_offer(exploration->explorer, entry->input);
    exploration->nanos =
        exploration->nanos ? (exploration->nanos + entry->nanos) / 2 : entry->nanos;
}

static void restart(StateStage *stage, Exploration *exploration, const StateView *view,
                    bool goes_on) {
    static const unsigned value_limits[] = {96, 96, 192, 192, 512, 1024, 2048, 8192};
    Rng *rng = stage->options.rng;
    size_t entries = corpus_size(runner_corpus(stage->options.runner));
    explorer_restart(exploration->explorer, view, goes_on);
    exploration->has_view = true;
    exploration->offered = entries - MIN(entries, NEWEST_OFFERED);
    for (unsigned i = 0; i < NEWEST_OFFERED; i++)
        offer(exploration, views_draw_entry(stage->options.runner, rng));
    exploration->runs = exploration->idle = 0;
    exploration->patience = PATIENCE << __builtin_ctzll(rng_next(rng) | 8);
    exploration->allowance = LEAST_ALLOWANCE << rng_below(rng, ALLOWANCE_DOUBLINGS);
    exploration->most_values = value_limits[rng_below(rng, COUNT_OF(value_limits))];
}

/* Returns whether it found new states. */
static bool explore(StateStage *stage, Exploration *exploration) {
    Runner *runner = stage->options.runner;
    const Corpus *corpus = runner_corpus(runner);
    for (unsigned i = 0; i < NEWEST_OFFERED && exploration->offered < corpus_size(corpus); i++)
        offer(exploration, corpus_entry(corpus, exploration->offered++));
    uint64_t runs = runner_stats(runner)->runs;
    size_t found = explorer_turn(exploration->explorer, exploration->nanos);
    exploration->runs += runner_stats(runner)->runs - runs;
    return found;
}

static void reward_turn(StateStage *stage, Exploration *exploration, bool has_progressed) {
    double millis =
        (double)(runner_now(stage->options.runner) - stage->turn_start) / NANOS_PER_MILLI;
    double size = (double)stage->edges / SMALL_PROGRAM;
    double worth = STATE_REWARD * (has_progressed ? 1 : FRUITLESS_TURN_PART);
    if (exploration != &stage->annotations || !has_progressed)
        worth /= 1 + size * size;
    stage->fruitless += millis;
    runner_add_reward(stage->options.runner,
                      millis * worth / (1 + stage->fruitless / FADING_MILLIS));
    exploration->idle = has_progressed ? 0 : exploration->idle + 1;
}

/* A member with very many values hides the others, as a checksum or a clock does. */
static bool has_too_many(const Exploration *exploration, const MirageView *view) {
    const Cells *cells = explorer_cells(exploration->explorer);
    unsigned varying = 0;
    for (unsigned i = 0; i < view->member_count; i++)
        varying += cells_variety(cells, i) > 2;
    for (unsigned i = 0; i < view->member_count; i++) {
        unsigned most = exploration->most_values;
        if (exploration->rising >> i & 1)
            most = MIN(most, MOST_RISING_VALUES);
        if (cells_variety(cells, i) > most * (varying > 1 ? 1 : LONE_MEMBER_FACTOR))
            return true;
    }
    return cells_are_full(cells) ||
           cells_count(cells) > exploration->allowance + exploration->runs / RUNS_PER_STATE;
}

static bool explore_variables(StateStage *stage) {
    Exploration *exploration = &stage->variables;
    Rng *rng = stage->options.rng;
    StateView view;
    if (!exploration->has_view) {
        const Entry *entry = views_draw_entry(stage->options.runner, rng);
        if (!entry || rng_one_in(rng, 2))
            entry = pick_entry(stage->picker, stage->options.runner, rng);
        exploration->edges = stage->edges;
        if (!views_of_variables(&stage->options, entry, &view, &exploration->rising))
            return false;
        restart(stage, exploration, &view, rng_one_in(rng, 2));
        offer(exploration, entry);
    }
    reward_turn(stage, exploration, explore(stage, exploration));
    const Cells *cells = explorer_cells(exploration->explorer);
    view = *explorer_view(exploration->explorer);
    if (has_too_many(exploration, &view.shared)) {
        exploration->has_view =
            !view.shared.transitions && views_narrow(&view, &exploration->rising, cells, rng);
    } else if (exploration->idle > exploration->patience &&
               (cells_are_tried(cells) ||
                exploration->idle > exploration->patience + cells_count(cells))) {
        /* New code may write other variables. */
        exploration->has_view =
            !view.shared.transitions && exploration->edges == stage->edges && rng_one_in(rng, 3);
        view.shared.transitions = true;
    } else {
        exploration->has_view = cells_count(cells) && exploration->runs < MAX_VIEW_RUNS;
        return true;
    }
    if (exploration->has_view)
        restart(stage, exploration, &view, true);
    return true;
}

static bool explore_conditions(StateStage *stage) {
    Exploration *exploration = &stage->conditions;
    Runner *runner = stage->options.runner;
    if (!exploration->has_view) {
        const Entry *entry = pick_entry(stage->picker, runner, stage->options.rng);
        StateView view;
        if (!views_of_conditions(runner_program(runner), runner_coverage(runner),
                                 corpus_trace(runner_corpus(runner), entry), &view,
                                 stage->options.rng))
            return false;
        restart(stage, exploration, &view, rng_one_in(stage->options.rng, 2));
        offer(exploration, entry);
    }
    const Cells *cells = explorer_cells(exploration->explorer);
    uint32_t before = cells_least_gap(cells);
    explore(stage, exploration);
    uint32_t gap = cells_least_gap(cells);
    bool is_nearer = gap < before && before != UINT32_MAX;
    reward_turn(stage, exploration, is_nearer);
    exploration->patience += is_nearer ? PATIENCE : 0;
    StateView *view = explorer_view(exploration->explorer);
    const MirageSlope *goal = view->conditions;
    view->shared.most_gap = gap + GAP_MARGIN + exploration->idle / 2;
    /* No gap is left if a hoisted copy alone has taken the outcome, or if one value is all. */
    exploration->has_view =
        cells_count(cells) > (exploration->idle > 2) && gap &&
        exploration->idle <= exploration->patience &&
        coverage_is_open(runner_coverage(runner), goal->counter + goal->outcome);
    if (exploration->has_view && (cells_are_full(cells) || cells_count(cells) > MAX_NEAR_STATES))
        explorer_restart(exploration->explorer, view, true);
    return true;
}

static void explore_annotations(StateStage *stage) {
    Exploration *exploration = &stage->annotations;
    const Cells *cells = explorer_cells(exploration->explorer);
    if (!exploration->has_view || cells_are_full(cells) ||
        (exploration->idle > PATIENCE * exploration->patience && cells_are_tried(cells))) {
        restart(stage, exploration, &(StateView){.shared.kind = MIRAGE_VIEW_ANNOTATIONS},
                cells_are_full(cells) || rng_one_in(stage->options.rng, 2));
        exploration->offered = 0;
    }
    reward_turn(stage, exploration, explore(stage, exploration));
}

static bool take_turn(void *self) {
    StateStage *stage = self;
    Runner *runner = stage->options.runner;
    Rng *rng = stage->options.rng;
    size_t edges = coverage_edge_count(runner_coverage(runner));
    if (edges != stage->edges)
        stage->quiet_since = runner_stats(runner)->runs;
    stage->edges = edges;
    bool is_annotated = runner_states(runner)->is_annotated;
    if (runner_stats(runner)->runs - stage->quiet_since < QUIET_RUNS && !is_annotated)
        return false;
    stage->turn_start = runner_now(runner);
    if (is_annotated && !rng_one_in(rng, 3))
        explore_annotations(stage);
    else if (!(rng_one_in(rng, 3) && explore_conditions(stage)) && !explore_variables(stage))
        explore_conditions(stage);
    runner_use(runner, (RunPlan){.account = STATE_ACCOUNT});
    stage->edges = coverage_edge_count(runner_coverage(runner));
    if (stage->edges > edges)
        stage->fruitless /= 2;
    return true;
}

static void *create(Runner *runner, const StageOptions *options) {
    if (options->phantom_share == 0)
        return NULL;
    StateStage stage = {
        .options = {runner, options->engine, options->checksums, options->solvers, options->rng},
        .picker = options->picker};
    stage.variables.explorer = explorer_new(&stage.options);
    stage.conditions.explorer = explorer_new(&stage.options);
    stage.annotations.explorer = explorer_new(&stage.options);
    return memory_copy(&stage, sizeof stage);
}

static void destroy(void *self) {
    StateStage *stage = self;
    explorer_free(stage->variables.explorer);
    explorer_free(stage->conditions.explorer);
    explorer_free(stage->annotations.explorer);
    free(stage);
}

const Stage state_stage = {.create = create, .turn = take_turn, .destroy = destroy};
