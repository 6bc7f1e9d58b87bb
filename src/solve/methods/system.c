/* A local search: it gives a byte of a broken condition the value that breaks the least. Conditions
 * that stay broken gain weight, which leads out of a dead end. */
#include "solve/methods/system.h"

#include "base/map.h"

#define MAX_CONSTRAINTS 1024U
#define MAX_NODES 16U
#define MAX_TERMS 48U
#define MAX_BYTES 8U
/* A tie is a condition on several fields. With fewer, the other methods do as well. */
#define LEAST_TIES 8U
#define LEAST_TIES_AT_GOAL 2U
/* Each tie brings this many evaluations, and more in a large system, where each move costs more. */
#define EVALUATIONS_PER_TIE 12000
#define MORE_PER_OTHER_TIE 400
#define MOST_OTHER_TIES 128U
#define FORCED_ONE_IN 6U
#define FORCING_SAMPLES 1024U

typedef struct Constraint {
    Condition condition;
    uint32_t first_term, term_count;
    uint32_t bytes[MAX_BYTES]; /* indices among the system's */
    uint32_t byte_count, weight;
    bool is_tie, is_broken;
} Constraint;

typedef struct SystemByte {
    uint32_t offset;
    LIST(uint32_t) readers; /* constraints */
} SystemByte;

typedef struct ByteSystem {
    Problem *problem;
    LIST(Constraint) constraints; /* the goal first */
    LIST(Term) terms;
    LIST(SystemByte) bytes;
    Map byte_at; /* by offset: 1 more than the index */
    Buffer input;
    size_t ties;
    int64_t evaluations; /* that are left */
} ByteSystem;

typedef struct ByteMove {
    uint32_t byte;
    uint8_t value;
    int64_t gain;
} ByteMove;

static bool is_labelled(const MirageCompare *compare) {
    return !compare->hoisted && compare->label[0] | compare->label[1];
}

/* Returns false if the formula has anything but a few bytes and known functions of them. */
static bool find_offsets(const Formula *formula, uint32_t *offsets, uint32_t *count, bool *is_tie) {
    unsigned fields = 0;
    for (uint32_t id = 1; id < formula->count; id++) {
        const Term *term = &formula->terms[id];
        if (term->op == TERM_CONSTANT || (!term_is_leaf(term) && term->op != MIRAGE_OP_OPAQUE))
            continue;
        if (term->op != MIRAGE_OP_INPUT || *count + (term->last - term->first) >= MAX_BYTES)
            return false;
        fields++;
        for (uint32_t offset = term->first; offset <= term->last; offset++)
            offsets[(*count)++] = offset;
    }
    *is_tie = fields > 1;
    return fields && formula->count <= MAX_TERMS;
}

static uint32_t add_reader(ByteSystem *system, uint32_t offset) {
    uint32_t *known = map_at(&system->byte_at, offset);
    if (!*known) {
        LIST_ADD(&system->bytes, (SystemByte){.offset = offset});
        *known = (uint32_t)system->bytes.count;
    }
    LIST_ADD(&system->bytes.items[*known - 1].readers, (uint32_t)system->constraints.count);
    return *known - 1;
}

static bool add_constraint(ByteSystem *system, const Goal *goal) {
    const Formula *formula = &system->problem->trial->formula;
    Constraint added = {.first_term = (uint32_t)system->terms.count, .weight = 1};
    uint32_t offsets[MAX_BYTES] = {0};
    problem_reset(system->problem);
    if (!condition_of_goal(system->problem->trial, goal, MAX_NODES, &added.condition) ||
        !find_offsets(formula, offsets, &added.byte_count, &added.is_tie))
        return false;
    added.is_tie &= !formula->terms[added.condition.sides[0]].plain ||
                    formula->terms[added.condition.sides[1]].support;
    for (; added.term_count < formula->count; added.term_count++)
        LIST_ADD(&system->terms, formula->terms[added.term_count]);
    for (uint32_t i = 0; i < added.byte_count; i++)
        added.bytes[i] = add_reader(system, offsets[i]);
    system->ties += added.is_tie;
    LIST_ADD(&system->constraints, added);
    return true;
}

static bool gather(ByteSystem *system) {
    const Goal *goal = system->problem->goal;
    const TaintLog *log = system->problem->log;
    size_t at = log->compares.count;
    while (at && !is_labelled(&log->compares.items[at - 1]))
        at--;
    if (at <= LEAST_TIES || &log->compares.items[at - 1] != goal->compare ||
        !add_constraint(system, goal))
        return false;
    for (size_t tried = 0; at > 1 && tried < MAX_CONSTRAINTS; at--) {
        const MirageCompare *compare = &log->compares.items[at - 2];
        Goal earlier = {.compare = compare, .outcome = compare->outcome};
        if (is_labelled(compare) && goal->describe(goal->sites, compare->site, &earlier)) {
            add_constraint(system, &earlier);
            tried++;
        }
    }
    size_t at_goal = 0;
    const Constraint *wanted = system->constraints.items;
    for (uint32_t i = 0; i < wanted->byte_count; i++) {
        const SystemByte *byte = &system->bytes.items[wanted->bytes[i]];
        for (size_t n = 1; n < byte->readers.count; n++)
            at_goal += system->constraints.items[byte->readers.items[n]].is_tie;
    }
    return system->ties >= LEAST_TIES && at_goal >= LEAST_TIES_AT_GOAL;
}

static bool holds(ByteSystem *system, const Constraint *constraint) {
    const Term *terms = &system->terms.items[constraint->first_term];
    uint64_t values[MAX_TERMS];
    bool defined = true;
    values[0] = 0;
    for (uint32_t id = 1; id < constraint->term_count; id++) {
        const Term *term = &terms[id];
        if (term->op == TERM_CONSTANT) {
            values[id] = term->logged;
        } else if (term->op == MIRAGE_OP_INPUT) {
            memcpy(&values[id], system->input.data + term->first, sizeof values[id]);
            values[id] &= term->possible;
        } else {
            values[id] = term_apply(term, values[term->left], values[term->right], &defined);
        }
    }
    system->evaluations--;
    const TermId *sides = constraint->condition.sides;
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the sides are among the terms */
    return defined &&
           condition_is_met_by(&constraint->condition, values[sides[0]], values[sides[1]]);
}

/* The weight of the byte's readers that are broken, counted until it is above `limit`. One that
 * breaks moves forward, since it is likely to break for the next value too. */
static int64_t weigh(ByteSystem *system, SystemByte *byte, int64_t limit) {
    int64_t weight = 0;
    uint32_t *readers = byte->readers.items;
    for (size_t i = 0; i < byte->readers.count && weight <= limit; i++) {
        uint32_t index = readers[i];
        if (holds(system, &system->constraints.items[index]))
            continue;
        weight += system->constraints.items[index].weight;
        readers[i] = readers[i / 2];
        readers[i / 2] = index;
    }
    return weight;
}

/* Of equally good values, any but the present one. */
static ByteMove best_move(ByteSystem *system, uint32_t index) {
    SystemByte *byte = &system->bytes.items[index];
    uint8_t *place = &system->input.data[byte->offset], present = *place;
    int64_t before = weigh(system, byte, INT64_MAX), least = before + 1;
    ByteMove move = {index, present, 0};
    unsigned start = (unsigned)rng_next(system->problem->rng), stride = start >> 8 | 1;
    for (unsigned i = 0; i <= UINT8_MAX && least; i++) {
        *place = (uint8_t)(start + i * stride);
        int64_t weight = *place == present ? least : weigh(system, byte, least - 1);
        if (weight < least) {
            least = weight;
            move = (ByteMove){index, *place, before - weight};
        }
    }
    *place = present;
    return move;
}

static void make_move(ByteSystem *system, ByteMove move) {
    const SystemByte *byte = &system->bytes.items[move.byte];
    system->input.data[byte->offset] = move.value;
    for (size_t i = 0; i < byte->readers.count; i++) {
        Constraint *reader = &system->constraints.items[byte->readers.items[i]];
        reader->is_broken = !holds(system, reader);
    }
}

/* A condition such as `(a | b) < 32` may need all of its bytes changed at once. This tries random
 * values for them, and takes those that meet it and break the least. */
static void force(ByteSystem *system, const Constraint *constraint) {
    uint64_t best = 0;
    int64_t least = INT64_MAX;
    for (uint32_t i = 0; i < constraint->byte_count; i++)
        best |= (uint64_t)system->input.data[system->bytes.items[constraint->bytes[i]].offset]
                << 8 * i;
    for (unsigned sample = 0; sample < FORCING_SAMPLES && least; sample++) {
        uint64_t values = rng_next(system->problem->rng);
        for (uint32_t i = 0; i < constraint->byte_count; i++)
            system->input.data[system->bytes.items[constraint->bytes[i]].offset] =
                (uint8_t)(values >> 8 * i);
        int64_t weight = holds(system, constraint) ? 0 : least;
        for (uint32_t i = 0; i < constraint->byte_count && weight < least; i++)
            weight += weigh(system, &system->bytes.items[constraint->bytes[i]], least - weight);
        if (weight < least) {
            least = weight;
            best = values;
        }
    }
    for (uint32_t i = 0; i < constraint->byte_count; i++)
        make_move(system, (ByteMove){constraint->bytes[i], (uint8_t)(best >> 8 * i), 0});
}

static Constraint *any_broken(ByteSystem *system) {
    Constraint *chosen = NULL;
    for (size_t i = 0, seen = 0; i < system->constraints.count; i++)
        if (system->constraints.items[i].is_broken && rng_one_in(system->problem->rng, ++seen))
            chosen = &system->constraints.items[i];
    return chosen;
}

static bool search(ByteSystem *system) {
    buffer_assign(&system->input, buffer_bytes(&system->problem->log->input));
    buffer_resize(&system->input, system->input.size + sizeof(uint64_t));
    system->evaluations =
        (int64_t)(system->ties *
                  (EVALUATIONS_PER_TIE + MORE_PER_OTHER_TIE * MIN(system->ties, MOST_OTHER_TIES)));
    system->constraints.items[0].is_broken = true;
    Constraint *broken;
    while ((broken = any_broken(system)) && system->evaluations > 0) {
        ByteMove best = {.gain = -1};
        size_t first = rng_below(system->problem->rng, broken->byte_count);
        for (uint32_t i = 0; i < broken->byte_count; i++) {
            ByteMove move = best_move(system, broken->bytes[(first + i) % broken->byte_count]);
            best = move.gain > best.gain ? move : best;
        }
        for (size_t i = 0; !best.gain && i < system->constraints.count; i++)
            system->constraints.items[i].weight += system->constraints.items[i].is_broken;
        if (!best.gain && rng_one_in(system->problem->rng, FORCED_ONE_IN))
            force(system, broken);
        else
            make_move(system, best);
    }
    return !broken;
}

static bool offer(const ByteSystem *system) {
    Trial *trial = system->problem->trial;
    for (size_t i = 0; i < system->bytes.count && formula_has_room(&trial->formula); i++) {
        uint32_t offset = system->bytes.items[i].offset;
        uint8_t logged = system->problem->log->input.data[offset];
        if (system->input.data[offset] == logged)
            continue;
        TermId byte = formula_add(&trial->formula, offset + 1, logged, 1);
        trial_adopt(trial);
        trial_set(trial, byte, (Demand){system->input.data[offset], UINT8_MAX}, true);
    }
    return problem_offer(system->problem, (Flaws){0}, NULL);
}

bool system_solve(Problem *problem) {
    if (problem->goal->effort != EFFORT_HIGH || !problem->goal->describe)
        return false;
    ByteSystem system = {.problem = problem};
    int64_t fuel = problem->trial->fuel;
    bool solved = gather(&system) && search(&system);
    problem_reset(problem);
    problem->trial->fuel = fuel;
    solved = solved && offer(&system);
    problem_reset(problem);
    for (size_t i = 0; i < system.bytes.count; i++)
        free(system.bytes.items[i].readers.items);
    free(system.bytes.items);
    free(system.terms.items);
    free(system.constraints.items);
    map_free(&system.byte_at);
    buffer_free(&system.input);
    return solved;
}
