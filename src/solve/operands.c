/* Input-to-state replacement: writes the value that a field needs straight into it. */
#include "solve/operands.h"

#include "solve/methods/invert.h"
#include "solve/methods/match.h"
#include "solve/methods/reconcile.h"

/* Enough for eight bytes that are each masked, shifted and joined. */
#define FIELD_NODES 40U
#define VALUES_PER_SIDE 2U
/* Bytes for a program that wanted to read on. */
#define MORE_INPUT 16U
/* For a field with a choice of values. One with no choice gets a single walk. */
#define WALKS 3U
/* Guards often just contradict the goal, so they get only this part of the fuel. */
#define GUARD_SHARE 10

static bool is_length(const Term *term) {
    return term->support == SUPPORT_LENGTH;
}

static bool is_field(const Trial *trial, TermId id) {
    const Term *term = trial_term(trial, id);
    while (is_length(term) && !term->plain &&
           (term->op == MIRAGE_OP_ADD || term->op == MIRAGE_OP_SUB || term->op == MIRAGE_OP_AND ||
            term->op == MIRAGE_OP_SEXT))
        term = trial_term(trial, trial_term(trial, term->left)->support ? term->left : term->right);
    return term->support && term->plain;
}

/* A checksum is often stored amid the bytes that it sums, whose bounds are all that the log has. */
static bool may_be_independent(const Term *field, const Term *other) {
    return other->first < field->first || other->last > field->last;
}

/* Two equations are rare, and no later stage gets a goal that has an answer: they get all fuel. */
static void keep_guards(Problem *problem) {
    const Condition *guard = NULL;
    problem_broken(problem, &guard);
    if (guard && condition_is_equality(guard) && condition_is_equality(&problem->wanted)) {
        if (!reconcile_walk(problem, 1))
            (problem->settled ? reconcile_equations : reconcile_search)(problem);
        return;
    }
    int64_t reserve = trial_ration(problem->trial, GUARD_SHARE);
    if (condition_is_equality(&problem->wanted))
        reconcile_walk(problem, 1);
    else if (!reconcile_walk(problem, WALKS))
        reconcile_search(problem);
    trial_refuel(problem->trial, reserve);
}

static void write_side(Problem *problem, unsigned side, unsigned order) {
    Trial *trial = problem->trial;
    const Condition *wanted = &problem->wanted;
    const Term *field = trial_term(trial, wanted->sides[side]);
    const Term *other = trial_term(trial, wanted->sides[!side]);
    uint64_t targets[CONDITION_MAX_TARGETS];
    size_t count = condition_targets(trial, wanted, side, NULL, targets);
    unsigned written = 0;
    if (condition_is_equality(wanted) && !other->support)
        problem->settled = field;
    for (size_t i = 0; i < count && written < VALUES_PER_SIDE; i++) {
        Demand demand = {targets[i], bits_mask(wanted->bits)};
        if (!invert_term(trial, wanted->sides[side], demand, (Choices){0}))
            continue;
        Gap gap = condition_gap(trial, wanted);
        if (gap.met || (!gap.known && may_be_independent(field, other))) {
            Flaws flaws = {.order = order + written++};
            bool clean = problem_offer(problem, flaws, NULL);
            if (!clean && gap.met && written == 1)
                keep_guards(problem);
        }
        trial_undo(trial, 0);
    }
}

/* Only getc's result is a byte that is compared with EOF, or an EOF that depends on the length. */
static void move_end_of_file(Problem *problem) {
    Trial *trial = problem->trial;
    const Condition *wanted = &problem->wanted;
    const Term *read = trial_term(trial, wanted->sides[0]),
               *end = trial_term(trial, wanted->sides[1]);
    if (wanted->bits != 32 || end->support || end->logged != UINT32_MAX)
        return;
    size_t length = problem->log->input.size;
    if (read->op == MIRAGE_OP_INPUT && read->bits == 8 && condition_is_equality(wanted))
        length = read->first;
    else if (read->op == MIRAGE_OP_OPAQUE && is_length(read) && read->logged == end->logged)
        length = MIN(length + MORE_INPUT, MAX(length, trial->max_length));
    TermId id = formula_add(&trial->formula, MIRAGE_LABEL_LENGTH, problem->log->input.size, 1);
    trial_adopt(trial);
    if (trial_set(trial, id, (Demand){length, UINT64_MAX}, false))
        problem_offer(problem, (Flaws){0}, NULL);
    trial_undo(trial, 0);
}

static void solve_fields(Problem *problem) {
    const Trial *trial = problem->trial;
    const TermId *sides = problem->wanted.sides;
    /* Resizing disturbs more than writing does, so whatever is compared with the length goes first,
     * even if it is computed. */
    unsigned first = is_length(trial_term(trial, sides[0]));
    bool resizes = is_length(trial_term(trial, sides[!first])) && is_field(trial, sides[!first]);
    if (resizes || is_field(trial, sides[first]))
        write_side(problem, first, 0);
    if (is_field(trial, sides[!first]))
        write_side(problem, !first, problem->patch_count ? 1 : 0);
    if (!problem->patch_count)
        move_end_of_file(problem);
}

size_t operands_solve(TaintLog *log, const Goal *goal, Patch *patches) {
    if (!(goal->compare->label[0] | goal->compare->label[1]))
        return 0;
    Rng rng = {(uint64_t)goal->compare->site << 32 | goal->compare->occurrence};
    Problem problem;
    problem_begin(&problem, log, goal, &rng, patches);
    if (goal->kind == MIRAGE_SITE_MEMORY)
        match_solve(&problem);
    else if (condition_of_goal(problem.trial, goal, FIELD_NODES, &problem.wanted) &&
             !match_word(&problem))
        solve_fields(&problem);
    return problem_end(&problem);
}
