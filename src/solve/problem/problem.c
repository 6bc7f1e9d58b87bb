#include "solve/problem/problem.h"

#include "solve/problem/numeral.h"
#include "solve/problem/readers.h"

/* A unit of fuel takes about three nanoseconds. */
#define NORMAL_FUEL 12000
#define HIGH_FUEL 300000
#define COMPILE_FUEL 8 /* for each term */
#define OFFER_FUEL 32

/* More guards make every check slower, and the farthest are the least likely to matter. */
#define NORMAL_GUARDS_PER_PLACE 8U
#define HIGH_GUARDS_PER_PLACE 24U
#define NORMAL_GUARD_NODES 40U
#define HIGH_GUARD_NODES 128U

#define BROKEN_COST (UINT64_C(1) << 32)
#define ORDER_COST (UINT64_C(1) << 16)
/* Another way to write a number comes after this many other values. */
#define FORM_ORDER 2U

typedef struct SolverMemory {
    Trial trial;
    Readers readers;
} SolverMemory;

static void free_memory(SolverMemory *memory) {
    trial_free(&memory->trial);
    readers_free(&memory->readers);
    free(memory);
}

static SolverMemory *memory_of(TaintLog *log) {
    if (!log->solver) {
        log->solver = memory_new(1, sizeof *log->solver);
        log->free_solver = free_memory;
    }
    if (!log->solver_is_current) {
        log->solver->trial.loaded = false;
        log->solver->readers.indexed = 0;
        log->solver_is_current = true;
    }
    return log->solver;
}

void problem_begin(Problem *problem, TaintLog *log, const Goal *goal, Rng *rng, Patch *patches) {
    Trial *trial = &memory_of(log)->trial;
    problem->log = log;
    problem->goal = goal;
    problem->trial = trial;
    problem->rng = rng;
    problem->patches = patches;
    problem->patch_count = problem->order = 0;
    trial->fuel = goal->effort == EFFORT_HIGH ? HIGH_FUEL : NORMAL_FUEL;
    trial->max_length = goal->max_length ? goal->max_length : MIRAGE_MAX_INPUT;
    problem_reset(problem);
}

void problem_reset(Problem *problem) {
    trial_undo(problem->trial, 0);
    trial_begin(problem->trial, problem->log);
    problem->guard_count = problem->place_count = 0;
    problem->settled = NULL;
}

bool problem_has_clean(const Problem *problem) {
    return problem->patch_count > 0 && problem->costs[0] < BROKEN_COST;
}

/* Beside a clean answer, one that breaks a guard is worth a run, and a second is not. */
size_t problem_end(Problem *problem) {
    trial_undo(problem->trial, 0);
    size_t count = problem->patch_count;
    while (problem_has_clean(problem) && count > 2 && problem->costs[count - 2] >= BROKEN_COST)
        count--;
    return count;
}

static bool add_once(uint32_t *items, size_t count, size_t limit, uint32_t item) {
    for (size_t i = count; i-- > 0;)
        if (items[i] == item)
            return false;
    if (count < limit)
        items[count] = item;
    return count < limit;
}

/* A byte that matched at a memory site has to stay as it is. */
static Condition unchanged_byte(Trial *trial, uint32_t offset) {
    uint8_t byte = trial->formula.log->input.data[offset];
    Condition condition = {.sides = {formula_add(&trial->formula, offset + 1, byte, 1),
                                     formula_constant(&trial->formula, byte)},
                           .relations = MIRAGE_EQUAL,
                           .bits = 8};
    trial_adopt(trial);
    return condition;
}

/* The goal's own test, made before, can only contradict it. */
static bool repeats_goal(const Problem *problem, const MirageCompare *compare,
                         const Condition *guard) {
    return compare->site == problem->goal->compare->site &&
           guard->sides[0] == problem->wanted.sides[0] &&
           (problem->goal->kind == MIRAGE_SITE_SWITCH ||
            guard->sides[1] == problem->wanted.sides[1]);
}

/* A decoder's tests of single bytes only choose among its paths. */
static bool is_waived(const Trial *trial, const Condition *guard) {
    const Term *left = trial_term(trial, guard->sides[0]);
    return trial->formula.other_paths && left->first == left->last;
}

static bool lies_within(const TaintLog *log, MirageLabel label, const Term *field) {
    const MirageNode *node = log_node(log, label);
    if (!label || label == MIRAGE_LABEL_LENGTH || (node && node->first > node->last))
        return !label || field->support & SUPPORT_LENGTH;
    return node ? node->first >= field->first && node->last <= field->last
                : label > field->first && label - 1 <= field->last;
}

static bool is_beyond_help(const Problem *problem, const MirageCompare *compare) {
    return problem->settled && lies_within(problem->log, compare->label[0], problem->settled) &&
           lies_within(problem->log, compare->label[1], problem->settled);
}

static void add_guard(Problem *problem, uint32_t index, uint32_t place) {
    const MirageCompare *compare = &problem->log->compares.items[index];
    Goal earlier = {.compare = compare, .outcome = compare->outcome};
    bool high = problem->goal->effort == EFFORT_HIGH;
    if (!formula_has_room(&problem->trial->formula) || is_beyond_help(problem, compare) ||
        !add_once(problem->guard_compares, problem->guard_count, PROBLEM_MAX_GUARDS, index) ||
        !problem->goal->describe(problem->goal->sites, compare->site, &earlier))
        return;
    Condition *guard = &problem->guards[problem->guard_count];
    if (earlier.kind == MIRAGE_SITE_MEMORY && place < problem->log->input.size) {
        *guard = unchanged_byte(problem->trial, place);
        problem->guard_compares[problem->guard_count++] =
            UINT32_MAX; /* it guards other bytes too */
    } else if (condition_of_goal(problem->trial, &earlier,
                                 high ? HIGH_GUARD_NODES : NORMAL_GUARD_NODES, guard) &&
               !repeats_goal(problem, compare, guard)) {
        problem->guard_count++;
    }
}

static void add_guards(Problem *problem, uint32_t place) {
    if (!add_once(problem->places, problem->place_count, PROBLEM_MAX_PLACES, place))
        return;
    problem->place_count++;
    size_t limit =
        problem->goal->effort == EFFORT_HIGH ? HIGH_GUARDS_PER_PLACE : NORMAL_GUARDS_PER_PLACE;
    uint32_t compares[HIGH_GUARDS_PER_PLACE], terms = problem->trial->formula.count;
    size_t count = readers_find(&problem->log->solver->readers, problem->log, problem->goal, place,
                                compares, limit);
    for (size_t i = 0; i < count; i++)
        add_guard(problem, compares[i], place);
    problem->trial->fuel -= (int64_t)COMPILE_FUEL * (problem->trial->formula.count - terms);
}

static unsigned count_broken(Problem *problem, const Difference *difference,
                             const Condition **first) {
    if (!problem->goal->describe)
        return 0;
    for (size_t i = 0; i < difference->offset_count; i++)
        add_guards(problem, difference->offsets[i]);
    for (size_t i = 0; i < difference->number_count; i++)
        add_guards(problem, trial_term(problem->trial, difference->numbers[i])->first);
    if (difference->length)
        add_guards(problem, READERS_LENGTH);
    problem->trial->fuel -= (int64_t)(problem->trial->depth + difference->offset_count);
    unsigned broken = 0;
    uint32_t earliest = UINT32_MAX;
    for (size_t i = problem->guard_count; i-- > 0;) {
        if (is_waived(problem->trial, &problem->guards[i]))
            continue;
        Gap gap = condition_gap(problem->trial, &problem->guards[i]);
        broken += !gap.met;
        if (first && gap.known && !gap.met && problem->guard_compares[i] <= earliest) {
            earliest = problem->guard_compares[i];
            *first = &problem->guards[i];
        }
    }
    return broken;
}

unsigned problem_broken(Problem *problem, const Condition **first) {
    Difference difference;
    trial_difference(problem->trial, &difference);
    return count_broken(problem, &difference, first);
}

static bool write_patch(const Trial *trial, const Difference *difference, unsigned form,
                        Patch *patch) {
    Bytes input = buffer_bytes(&trial->formula.log->input);
    patch_clear(patch);
    for (size_t i = 0, size = 0; i < difference->offset_count; i += size) {
        uint32_t offset = difference->offsets[i];
        for (size = 1; i + size < difference->offset_count; size++)
            if (difference->offsets[i + size] != offset + size)
                break;
        if (!patch_add(patch, offset, size, (Bytes){trial->bytes.data + offset, size}))
            return false;
    }
    for (size_t i = 0; i < difference->number_count; i++) {
        TermId id = difference->numbers[i];
        if (!numeral_write(patch, input, trial_term(trial, id), trial->values[id], form))
            return false;
    }
    patch->resizes = difference->length != 0;
    patch->length = (uint32_t)trial->values[difference->length];
    patch->option_bytes = (uint32_t)trial->formula.log->option_bytes;
    return !patch->resizes || !difference->offset_count ||
           difference->offsets[difference->offset_count - 1] < patch->length;
}

static void keep(Problem *problem, const Patch *patch, uint64_t cost) {
    size_t place = 0;
    while (place < problem->patch_count && !patch_equal(&problem->patches[place], patch))
        place++;
    if (place == problem->patch_count && place < GOAL_MAX_PATCHES)
        problem->costs[problem->patch_count++] = UINT64_MAX;
    place = MIN(place, GOAL_MAX_PATCHES - 1);
    if (problem->costs[place] <= cost)
        return;
    for (; place > 0 && problem->costs[place - 1] > cost; place--) {
        patch_copy(&problem->patches[place], &problem->patches[place - 1]);
        problem->costs[place] = problem->costs[place - 1];
    }
    patch_copy(&problem->patches[place], patch);
    problem->costs[place] = cost;
}

static bool changes_input(const Problem *problem, const Tail *tail) {
    return !bytes_equal(tail->bytes,
                        (Bytes){problem->log->input.data + tail->offset, tail->removed});
}

bool problem_offer(Problem *problem, Flaws flaws, const Tail *tail) {
    Difference difference;
    if (tail && !changes_input(problem, tail))
        tail = NULL;
    if (!trial_difference(problem->trial, &difference) && !tail)
        return false;
    unsigned broken = flaws.doubts + count_broken(problem, &difference, NULL);
    bool written = false;
    for (unsigned form = 0; form < (difference.number_count ? NUMERAL_FORMS : 1); form++) {
        Patch patch;
        problem->trial->fuel -= OFFER_FUEL;
        if (!write_patch(problem->trial, &difference, form, &patch) ||
            (tail && !patch_add(&patch, tail->offset, tail->removed, tail->bytes)))
            continue;
        uint64_t order = problem->order + flaws.order + (uint64_t)form * FORM_ORDER;
        keep(problem, &patch, broken * BROKEN_COST + order * ORDER_COST + patch.byte_count);
        written = true;
    }
    return written && broken == 0;
}
