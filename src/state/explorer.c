#include "state/explorer.h"

#include "base/hash.h"
#include "state/steps.h"
#include "taintlog/compares.h"

#define TURN_NANOS UINT64_C(4000000)
#define LEAST_RUNS 8U
#define MOST_RUNS 64U
/* The try of a cell that also puts every byte behind it. */
#define SWEPT_TRY 3U
#define MAX_PICKS 8U
#define ROOM 1024U
#define HAVOC_ONE_IN 8U
/* With fewer bytes to gain, a spoilt input may have reached its state by chance. */
#define LEAST_SPOILT 8U
/* The source sees the kept inputs in batches of at least so many. */
#define SHOWN_TOGETHER 16U
/* The solvers get one of so many parts of the time, and more for each state that they find. */
#define SOLVER_PARTS 4U
#define SOLVED_COMPARES 12U
#define SOLVED_CASES 16U
#define SOLVER_ROUNDS 3U
#define MAX_FILLER 24U

struct Explorer {
    ExplorerOptions options;
    Runner *runner;
    MirageStateArea *area;
    StateView view;
    Cells *cells;
    Map tries; /* by the hash of the bytes that lead to a cell */
    Steps steps;
    BufferList offered;
    Buffer candidate;
    size_t shown;           /* the cells' inputs that the source has run */
    size_t found;           /* in this turn */
    int64_t solver_balance; /* nanoseconds */
};

/* A copy of what a turn needs of a cell, which itself moves when others are added. */
typedef struct StepOrigin {
    Bytes input;
    StepPlace place;
    uint32_t tries;
} StepOrigin;

Explorer *explorer_new(const ExplorerOptions *options) {
    Explorer explorer = {*options, options->runner, runner_states(options->runner),
                         .cells = cells_new()};
    return memory_copy(&explorer, sizeof explorer);
}

void explorer_free(Explorer *explorer) {
    cells_free(explorer->cells);
    map_free(&explorer->tries);
    buffer_list_free(&explorer->offered);
    buffer_free(&explorer->candidate);
    free(explorer);
}

StateView *explorer_view(Explorer *explorer) {
    return &explorer->view;
}

const Cells *explorer_cells(const Explorer *explorer) {
    return explorer->cells;
}

void explorer_offer(Explorer *explorer, Bytes input) {
    buffer_list_add(&explorer->offered, input);
}

/* The phantom has no memory checks, and a state may be what a memory error needs. */
static void show_to_source(Explorer *explorer) {
    runner_use(explorer->runner, (RunPlan){.account = STATE_ACCOUNT});
    for (; explorer->shown < cells_input_count(explorer->cells); explorer->shown++)
        runner_propose(explorer->runner, cells_input(explorer->cells, explorer->shown));
    runner_run(explorer->runner, 0);
}

void explorer_restart(Explorer *explorer, const StateView *view, bool goes_on) {
    show_to_source(explorer);
    if (goes_on)
        cells_hand_over(explorer->cells, &explorer->offered, explorer->options.rng);
    if (cells_count(explorer->cells))
        memset(explorer->area->known[explorer->view.shared.kind], 0, sizeof *explorer->area->known);
    cells_free(explorer->cells);
    explorer->cells = cells_new();
    map_free(&explorer->tries);
    explorer->shown = 0;
    explorer->view = *view;
}

static void use_phantom(Explorer *explorer) {
    RunPlan plan = checksum_repair_plan(explorer->options.checksums, STATE_ACCOUNT, true);
    plan.variant = MIRAGE_PHANTOM;
    if (explorer->view.shared.kind == MIRAGE_VIEW_CONDITIONS) {
        plan.slopes = explorer->view.conditions;
        plan.slope_count = explorer->view.shared.member_count;
    }
    runner_use(explorer->runner, plan);
}

static void watch_members(Explorer *explorer, bool on) {
    const MirageView *view = &explorer->view.shared;
    for (uint32_t i = 0; view->kind == MIRAGE_VIEW_VARIABLES && i < view->member_count; i++)
        explorer->area->watched[view->members[i].variable] = on ? (uint8_t)(i + 1) : 0;
}

/* Runs the queue. The view is on for no other batch, since its notes would be lost. */
static BatchResult run_in_view(Explorer *explorer, MirageState wanted) {
    MirageStateArea *area = explorer->area;
    area->view = explorer->view.shared;
    area->wanted = wanted;
    area->note_count = area->has_wanted = 0;
    watch_members(explorer, true);
    BatchResult batch = runner_run(explorer->runner, 0);
    watch_members(explorer, false);
    area->view.kind = MIRAGE_VIEW_NONE;
    return batch;
}

static void run_and_note(Explorer *explorer, const StepOrigin *origin) {
    BatchResult batch = run_in_view(explorer, (MirageState){0});
    uint32_t count = explorer->area->note_count;
    for (size_t i = 0; i < MIN(count, MIRAGE_MAX_STATE_NOTES); i++) {
        MirageStateNote note = explorer->area->notes[i];
        if (note.run >= batch.count || batch.runs[note.run].status >= RUN_CRASH)
            continue;
        Bytes input = batch.runs[note.run].input;
        bool goes_on = origin && bytes_common_prefix(input, origin->input) >= origin->place.end;
        explorer->found +=
            cells_note(explorer->cells, &note, input, goes_on ? origin->place.end : input.size);
    }
}

/* Room in the batch, which is first run if it is full. NULL if nothing more can run. */
static uint8_t *reserve(Explorer *explorer, const StepOrigin *origin, size_t capacity) {
    uint8_t *room = runner_reserve(explorer->runner, capacity);
    if (room)
        return room;
    run_and_note(explorer, origin);
    return runner_reserve(explorer->runner, capacity);
}

static bool enqueue(Explorer *explorer, const StepOrigin *origin, Bytes input) {
    uint8_t *room = input.size <= runner_max_input(explorer->runner)
                        ? reserve(explorer, origin, input.size)
                        : NULL;
    if (!room || !runner_admits(explorer->runner, input))
        return false;
    if (input.size)
        memcpy(room, input.data, input.size);
    runner_commit(explorer->runner, input.size);
    return true;
}

/* Whether a cell's input still reaches it when it is cut at `needed`, and spoilt from `end` on. */
static bool reaches(Explorer *explorer, const Cell *cell, StepPlace place) {
    Buffer *candidate = &explorer->candidate;
    buffer_assign(candidate, cells_input(explorer->cells, cell->input));
    buffer_replace(candidate, place.needed, place.limit - place.needed, (Bytes){0});
    for (size_t i = place.end; i < place.needed; i++)
        candidate->data[i] ^= (uint8_t)(rng_next(explorer->options.rng) | 1);
    MirageState wanted = {cell->state.key, cell->is_maximum ? cell->state.cost : UINT64_MAX};
    return enqueue(explorer, NULL, buffer_bytes(candidate)) &&
           run_in_view(explorer, wanted).count && explorer->area->has_wanted;
}

/* The least offset up to `place.end` at which the input can be spoilt, or else cut. It is mostly a
 * little above `hint`. */
static size_t least_offset(Explorer *explorer, const Cell *cell, StepPlace place, bool cuts,
                           size_t hint) {
    size_t low = 0, high = place.end;
    for (size_t stride = 1; low < high; stride *= 2) {
        place.end = hint >= low && hint < high ? hint : low + (high - low) / 2;
        place.needed = cuts ? place.end : place.needed;
        if (reaches(explorer, cell, place))
            high = place.end;
        else
            low = place.end + 1;
        hint += stride;
    }
    return high;
}

/* Finds out where the bytes that lead to the cell end. */
static void locate(Explorer *explorer, Cell *cell, Bytes input, size_t limit) {
    size_t start = cell->end;
    StepPlace place = {limit, limit, limit};
    place.needed = place.end = least_offset(explorer, cell, place, true, MIN(start, limit - 1));
    StepPlace spoilt = {place.end - LEAST_SPOILT, place.needed, limit};
    if (place.end >= LEAST_SPOILT && reaches(explorer, cell, spoilt))
        place.end = least_offset(explorer, cell, spoilt, false, start);
    if (cell->is_first && place.end > start)
        steps_learn(&explorer->steps, (Bytes){input.data + start, place.end - start});
    cell->is_located = true;
    cell->end = (uint32_t)place.end;
    cell->needed = (uint32_t)place.needed;
}

static StepOrigin pick_origin(Explorer *explorer) {
    Cell *cell = explorer->view.shared.kind == MIRAGE_VIEW_CONDITIONS
                     ? cells_pick_nearest(explorer->cells)
                     : cells_pick_untried(explorer->cells, explorer->options.rng);
    Bytes input = cells_input(explorer->cells, cell->input);
    size_t limit = parts_file(input, runner_input_form(explorer->runner)).size;
    if (!cell->is_located)
        locate(explorer, cell, input, limit);
    return (StepOrigin){input, {cell->end, cell->needed, limit}, cell->tries};
}

/* One byte may lead through many states, and those are all tried at once. */
static StepOrigin choose_origin(Explorer *explorer) {
    for (unsigned picks = 1;; picks++) {
        StepOrigin origin = pick_origin(explorer);
        uint32_t *tries =
            map_at(&explorer->tries, hash_bytes((Bytes){origin.input.data, origin.place.end}));
        if (*tries < origin.tries || picks == MAX_PICKS) {
            origin.tries = ++*tries;
            return origin;
        }
    }
}

static Mutant copy_of(Explorer *explorer, const StepOrigin *origin) {
    size_t size = origin->input.size;
    size_t capacity = MAX(MIN(size + ROOM, runner_max_input(explorer->runner)), size);
    buffer_assign(&explorer->candidate, origin->input);
    if (explorer->candidate.capacity < capacity || !capacity)
        buffer_resize(&explorer->candidate, capacity + 1);
    return (Mutant){explorer->candidate.data, size, capacity, origin->place.end};
}

static void try_steps(Explorer *explorer, const StepOrigin *origin, size_t runs) {
    Rng *rng = explorer->options.rng;
    const Corpus *corpus = runner_corpus(explorer->runner);
    MutationTurn turn = mutation_engine_turn(explorer->options.engine, corpus_entry(corpus, 0));
    turn.material = mutation_engine_tokens(explorer->options.engine);
    for (size_t i = 0; i < runs; i++) {
        Mutant mutant = copy_of(explorer, origin);
        turn.material.partner = corpus_draw(corpus, rng)->input;
        if (rng_one_in(rng, HAVOC_ONE_IN))
            mutation_engine_mutate(explorer->options.engine, &turn, &mutant);
        else
            steps_take(&explorer->steps, &mutant, origin->place, &turn.material, rng);
        enqueue(explorer, origin, (Bytes){mutant.data, mutant.size});
    }
    for (unsigned value = 0; origin->tries == SWEPT_TRY && runs == MOST_RUNS && value <= UINT8_MAX;
         value++) {
        Mutant mutant = copy_of(explorer, origin);
        steps_put(&mutant, origin->place, (Bytes){&(uint8_t){(uint8_t)value}, 1});
        enqueue(explorer, origin, (Bytes){mutant.data, mutant.size});
    }
    run_and_note(explorer, origin);
}

/* The input with something after the state, so that the program shows what it wants there. */
static void add_filler(Explorer *explorer, const StepOrigin *origin, Buffer *input) {
    Rng *rng = explorer->options.rng;
    Buffer filler = {0};
    if (rng_one_in(rng, 2))
        buffer_append(&filler, steps_draw(&explorer->steps, rng));
    for (size_t count = 4 + rng_below(rng, MAX_FILLER); count; count--)
        buffer_append(&filler, (Bytes){&(uint8_t){(uint8_t)('a' + rng_below(rng, 26))}, 1});
    if (origin->place.end)
        buffer_append(&filler, (Bytes){origin->input.data + origin->place.end - 1, 1});
    if (origin->place.end < origin->place.needed)
        filler.size = MIN(filler.size, origin->place.needed - origin->place.end);
    Mutant mutant = copy_of(explorer, origin);
    steps_put(&mutant, origin->place, buffer_bytes(&filler));
    buffer_assign(input, (Bytes){mutant.data, mutant.size});
    buffer_free(&filler);
}

static bool reads_past(const TaintLog *log, const MirageCompare *compare, const Site *site,
                       size_t end) {
    Span span;
    return !compare->hoisted && ((compare_span(log, compare, site, 0, &span) && span.last >= end) ||
                                 (compare_span(log, compare, site, 1, &span) && span.last >= end));
}

static void patch_compare(Explorer *explorer, const MirageCompare *compare, const Site *site,
                          BufferList *patched) {
    TaintLog *log = runner_log(explorer->runner);
    Rng *rng = explorer->options.rng;
    uint32_t first = (uint32_t)rng_below(rng, site->outcomes);
    for (uint32_t i = 0; i < MIN(site->outcomes, SOLVED_CASES); i++) {
        Goal goal = goal_of_compare(runner_program(explorer->runner), compare,
                                    (first + i) % site->outcomes);
        goal.max_length = MIN(log->input.size + ROOM, runner_max_input(explorer->runner));
        Patch patches[GOAL_MAX_PATCHES];
        if (goal.outcome == compare->outcome ||
            !solvers_solve(explorer->options.solvers, log, &goal, rng, patches))
            continue;
        patch_apply(&patches[0], buffer_bytes(&log->input), &explorer->candidate);
        buffer_list_add(patched, buffer_bytes(&explorer->candidate));
    }
}

/* Turns the first compares after the state. A step may need several, one in each round. */
static void try_solvers(Explorer *explorer, const StepOrigin *origin) {
    const Program *program = runner_program(explorer->runner);
    const TaintLog *log = runner_log(explorer->runner);
    size_t found = explorer->found;
    Buffer input = {0};
    add_filler(explorer, origin, &input);
    for (unsigned round = 0; round < SOLVER_ROUNDS && explorer->found == found; round++) {
        RunPlan plan = checksum_repair_plan(explorer->options.checksums, STATE_ACCOUNT, true);
        plan.logs_loops = true;
        if (!runner_taint(explorer->runner, buffer_bytes(&input), plan))
            break;
        BufferList patched = {0};
        for (size_t i = 0, taken = 0; i < log->compares.count && taken < SOLVED_COMPARES; i++) {
            const MirageCompare *compare = &log->compares.items[i];
            const Site *site = &program->sites.items[compare->site];
            if (reads_past(log, compare, site, origin->place.end)) {
                patch_compare(explorer, compare, site, &patched);
                taken++;
            }
        }
        for (size_t i = 0; i < patched.count; i++)
            enqueue(explorer, origin, buffer_bytes(&patched.items[i]));
        run_and_note(explorer, origin);
        if (!patched.count)
            break;
        size_t next = mutant_draw_length(explorer->options.rng, patched.count) - 1;
        buffer_assign(&input, buffer_bytes(&patched.items[next]));
        buffer_list_free(&patched);
    }
    buffer_free(&input);
}

static void go_on_from(Explorer *explorer, const StepOrigin *origin, uint64_t nanos) {
    Runner *runner = explorer->runner;
    uint64_t start = runner_now(runner);
    size_t found = explorer->found;
    try_steps(explorer, origin, MIN(MAX(TURN_NANOS / (nanos + 1), LEAST_RUNS), MOST_RUNS));
    uint64_t middle = runner_now(runner);
    explorer->solver_balance =
        MIN(explorer->solver_balance, 0) + (int64_t)((middle - start) / (SOLVER_PARTS - 1));
    if (!explorer->options.solvers || explorer->found > found || explorer->solver_balance < 0)
        return;
    try_solvers(explorer, origin);
    if (explorer->found == found)
        explorer->solver_balance -= (int64_t)(runner_now(runner) - middle);
}

size_t explorer_turn(Explorer *explorer, uint64_t nanos) {
    explorer->found = 0;
    runner_expect_nanos(explorer->runner, nanos);
    use_phantom(explorer);
    for (size_t i = 0; i < explorer->offered.count; i++)
        enqueue(explorer, NULL, buffer_bytes(&explorer->offered.items[i]));
    if (explorer->offered.count)
        run_and_note(explorer, NULL);
    buffer_list_free(&explorer->offered);
    if (cells_count(explorer->cells)) {
        StepOrigin origin = choose_origin(explorer);
        go_on_from(explorer, &origin, nanos);
    }
    size_t waiting = cells_input_count(explorer->cells) - explorer->shown;
    if (waiting >= SHOWN_TOGETHER || (waiting && rng_one_in(explorer->options.rng, SHOWN_TOGETHER)))
        show_to_source(explorer);
    return explorer->found;
}
