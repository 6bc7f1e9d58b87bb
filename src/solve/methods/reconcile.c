#include "solve/methods/reconcile.h"

#include "solve/methods/congruence.h"
#include "solve/methods/equations.h"
#include "solve/methods/field.h"
#include "solve/methods/invert.h"

#include <limits.h>

/* A walk that has not arrived after this many inversions is going round in a circle. One that
 * changes another field each time cannot, and may be longer. */
#define WALK_STEPS 4U
#define STRAIGHT_STEPS 16U
/* Neighbours tried for a wide field: enough to pass a small modulus. */
#define NEIGHBOURS 64U
#define SEARCHED_FIELDS 4U

static bool is_met(Problem *problem) {
    return condition_gap(problem->trial, &problem->wanted).met;
}

/* Other fields first, and only then those that are held. */
static bool insist(Problem *problem, const Condition *condition, Choices choices, unsigned *steps) {
    if (invert_condition(problem->trial, condition, choices))
        return true;
    *steps = WALK_STEPS;
    trial_release(problem->trial, 0);
    return invert_condition(problem->trial, condition, choices);
}

static bool walk(Problem *problem, unsigned broken_before, bool random) {
    for (unsigned step = 0, steps = random ? WALK_STEPS : STRAIGHT_STEPS;; step++) {
        const Condition *failing = &problem->wanted;
        if (is_met(problem)) {
            failing = NULL;
            unsigned broken = problem_broken(problem, &failing);
            if (broken < broken_before && problem_offer(problem, (Flaws){0}, NULL))
                return true;
            broken_before = MIN(broken, broken_before);
        }
        bool by_chance = random && (step == 0 || rng_one_in(problem->rng, 2));
        if (!failing || step >= steps ||
            !insist(problem, failing, (Choices){.rng = by_chance ? problem->rng : NULL}, &steps))
            return false;
    }
}

bool reconcile_walk(Problem *problem, unsigned walks) {
    const Condition *failing = NULL;
    unsigned broken = problem_broken(problem, &failing);
    size_t mark = problem->trial->depth;
    bool clean = false;
    for (unsigned i = 0; failing && i < walks && !clean && problem->trial->fuel > 0; i++) {
        clean = walk(problem, broken, i > 0);
        trial_undo(problem->trial, mark);
    }
    return clean;
}

/* The answers of the goal as a function of one field; for an inequality, those at its boundary. */
typedef struct Curve {
    Problem *problem;
    const Field *field;
    const Condition *guard;
    size_t mark;
} Curve;

static Gap measure_guard(void *context, uint64_t value) {
    const Curve *curve = context;
    Problem *problem = curve->problem;
    trial_undo(problem->trial, curve->mark);
    if (!field_set(problem->trial, curve->field, value) ||
        (!invert_condition(problem->trial, &problem->wanted, (Choices){0}) && !is_met(problem)))
        return (Gap){0};
    Gap gap = condition_gap(problem->trial, curve->guard);
    gap.met = gap.met && problem_broken(problem, NULL) == 0;
    return gap;
}

static bool follow(Curve *curve) {
    ValueSearch search = field_search(curve->problem->trial, curve->field);
    search.measure = measure_guard;
    search.context = curve;
    bool found = search.bits <= 8
                     ? value_search_sweep(&search, UINT64_MAX)
                     : (condition_is_equality(curve->guard) && value_search_lift(&search)) ||
                           value_search_slope(&search) || value_search_sweep(&search, NEIGHBOURS);
    bool clean = found && measure_guard(curve, search.best).met &&
                 problem_offer(curve->problem, (Flaws){0}, NULL);
    trial_undo(curve->problem->trial, curve->mark);
    return clean;
}

static bool as_congruence(const Formula *formula, const Condition *condition, Congruence *result) {
    const Term *term = &formula->terms[condition->sides[0]],
               *modulus = &formula->terms[term->right];
    const Term *remainder = &formula->terms[condition->sides[1]];
    return condition_is_equality(condition) && !remainder->support && !modulus->support &&
           (term->op == MIRAGE_OP_UREM || term->op == MIRAGE_OP_SREM) &&
           congruence_solve(formula, term->left, modulus->logged, remainder->logged, result);
}

/* Tries the values with all the wanted remainders around the logged one, and then the least. */
static bool join_remainders(Problem *problem) {
    Trial *trial = problem->trial;
    Congruence all, next;
    if (!as_congruence(&trial->formula, &problem->wanted, &all))
        return false;
    for (size_t i = 0; i < problem->guard_count; i++)
        if (as_congruence(&trial->formula, &problem->guards[i], &next))
            congruence_join(&all, &next);
    uint64_t logged = trial_term(trial, all.variable)->logged;
    uint64_t near = logged - logged % all.period + all.value;
    uint64_t values[] = {near, near + all.period, near - all.period, all.value};
    size_t mark = trial->depth;
    bool clean = false;
    for (size_t i = 0; i < COUNT_OF(values) && !clean; i++) {
        clean = invert_term(trial, all.variable, (Demand){values[i], UINT64_MAX}, (Choices){0}) &&
                is_met(problem) && problem_offer(problem, (Flaws){0}, NULL);
        trial_undo(trial, mark);
    }
    return clean;
}

/* An answer moves other fields, whose guards then join the system. */
bool reconcile_equations(Problem *problem) {
    Trial *trial = problem->trial;
    size_t mark = trial->depth, guards = 0;
    bool clean = false;
    trial_release(trial, 0);
    while (!clean && guards < problem->guard_count && trial->fuel > 0) {
        guards = problem->guard_count;
        clean = equations_solve(problem) && walk(problem, UINT_MAX, false);
        trial_undo(trial, mark);
    }
    return clean;
}

bool reconcile_search(Problem *problem) {
    Curve curve = {.problem = problem, .mark = problem->trial->depth};
    problem_broken(problem, &curve.guard);
    if (!curve.guard)
        return false;
    trial_release(problem->trial, 0);
    bool clean = join_remainders(problem) || reconcile_equations(problem);
    trial_undo(problem->trial, curve.mark);
    Fields fields;
    fields.count = 0;
    fields_add(&fields, problem->trial, &problem->wanted);
    for (size_t i = 0; i < MIN(fields.count, SEARCHED_FIELDS) && !clean; i++) {
        curve.field = &fields.items[i];
        clean = follow(&curve);
    }
    return clean;
}
