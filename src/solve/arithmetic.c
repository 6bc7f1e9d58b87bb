/* Solves a compare of computed values: the methods in the order of their cost. */
#include "solve/arithmetic.h"

#include "solve/methods/explore.h"
#include "solve/methods/guess.h"
#include "solve/methods/invert.h"
#include "solve/methods/reconcile.h"
#include "solve/methods/system.h"

/* What it takes to turn more nodes into terms would leave no fuel to use them. */
#define NORMAL_NODES 192U
#define HIGH_NODES 640U
#define VALUES_PER_SIDE 2U
#define RANDOM_INVERSIONS 3U
#define WALKS 6U
/* Fields that are searched alone. A goal with more is a sum or a hash of many bytes. */
#define SEARCHED_FIELDS 4U
#define EXHAUSTIVE_BITS 16U
/* With normal effort, for improving on an answer that breaks guards. Most such guards simply
 * contradict the goal, above all where it has a single field. */
#define RECONCILE_ONE_FUEL 1000
#define RECONCILE_MANY_FUEL 6000

static bool load_goal(Problem *problem) {
    uint32_t limit = problem->goal->effort == EFFORT_HIGH ? HIGH_NODES : NORMAL_NODES;
    return condition_of_goal(problem->trial, problem->goal, limit, &problem->wanted);
}

static void invert_side(Problem *problem, unsigned side, Choices choices) {
    Trial *trial = problem->trial;
    const Condition *wanted = &problem->wanted;
    uint64_t targets[CONDITION_MAX_TARGETS];
    size_t count = condition_targets(trial, wanted, side, NULL, targets);
    unsigned written = 0;
    for (size_t i = 0; i < count && written < VALUES_PER_SIDE; i++) {
        Demand demand = {targets[i], bits_mask(wanted->bits)};
        if (invert_term(trial, wanted->sides[side], demand, choices) &&
            condition_gap(trial, wanted).met)
            problem_offer(problem, (Flaws){.order = written++}, NULL);
        trial_undo(trial, 0);
    }
}

/* A lexer tests only that its next state is no error, so each entry that passes leads elsewhere. */
static void offer_entries(Problem *problem) {
    Trial *trial = problem->trial;
    const Condition *wanted = &problem->wanted;
    const Term *table = trial_term(trial, wanted->sides[0]),
               *other = trial_term(trial, wanted->sides[1]);
    if (table->op != MIRAGE_OP_TABLE || other->support || wanted->cases ||
        wanted->relations != (MIRAGE_LESS | MIRAGE_GREATER))
        return;
    uint64_t tried[GOAL_MAX_PATCHES];
    size_t count = 0;
    for (uint64_t index = 0; index < MIRAGE_TABLE_ENTRIES && count < COUNT_OF(tried); index++) {
        uint64_t entry = term_entry(table, index);
        bool is_new = entry != other->logged;
        for (size_t i = 0; i < count; i++)
            is_new &= entry != tried[i];
        if (!is_new)
            continue;
        tried[count++] = entry;
        if (invert_term(trial, wanted->sides[0], (Demand){entry, UINT64_MAX}, (Choices){0}) &&
            condition_gap(trial, wanted).met)
            problem_offer(problem, (Flaws){0}, NULL);
        trial_undo(trial, 0);
    }
}

/* Gives inversion half of the fuel: where it fails, it can fail slowly. */
static bool try_inversion(Problem *problem) {
    int64_t reserve = trial_ration(problem->trial, 2);
    offer_entries(problem);
    if (problem->wanted.difference &&
        invert_condition(problem->trial, &problem->wanted, (Choices){0}))
        problem_offer(problem, (Flaws){0}, NULL);
    trial_undo(problem->trial, 0);
    for (unsigned side = 0; side < 2 && !problem->wanted.difference; side++)
        invert_side(problem, side, (Choices){0});
    for (unsigned side = 0; side < 2 && problem->patch_count && !problem_has_clean(problem); side++)
        invert_side(problem, side, (Choices){.earlier = true});
    trial_refuel(problem->trial, reserve);
    return problem_has_clean(problem);
}

/* Takes what a method found, if anything, and returns whether a clean answer came of it. */
static bool settle(Problem *problem, bool found, bool thorough) {
    bool clean =
        found && (problem_offer(problem, (Flaws){0}, NULL) || reconcile_walk(problem, WALKS) ||
                  (thorough && reconcile_search(problem)));
    trial_undo(problem->trial, 0);
    return clean;
}

static bool settle_inversion(Problem *problem, Rng *rng) {
    int64_t reserve = trial_ration(problem->trial, rng ? 8 : 2);
    bool found = invert_condition(problem->trial, &problem->wanted, (Choices){.rng = rng});
    bool clean = settle(problem, found, !rng);
    trial_refuel(problem->trial, reserve);
    return clean;
}

static bool try_fields(Problem *problem, const Fields *fields) {
    bool several = fields->count > 1, many = fields->count > SEARCHED_FIELDS;
    bool guarded = problem->patch_count > 0;
    if (several && settle(problem, explore_jointly(problem, fields), false))
        return true;
    for (size_t i = 0; i < fields->count && !many; i++)
        if (settle(problem, explore_field(problem, &fields->items[i]), true))
            return true;
    if (several && !guarded && settle(problem, explore_descent(problem, fields, false), false))
        return true;
    return several && problem->patch_count &&
           settle(problem, explore_descent(problem, fields, true), false);
}

/* Small values are the likelier ones, so their widths are uniform. */
static void shake(Problem *problem, const Field *field) {
    unsigned width = field->bits <= 8 ? 8 : 1 + (unsigned)rng_below(problem->rng, field->bits);
    uint64_t value = rng_next(problem->rng) & bits_mask(width);
    if (field->order == ORDER_REAL)
        value =
            bits_from_real((double)(value & UINT16_MAX) * rng_fraction(problem->rng), field->bits);
    field_set(problem->trial, field, value);
    trial_release(problem->trial, 0);
}

/* Starts again from somewhere else, with any of the methods. */
static bool try_luck(Problem *problem, const Fields *fields) {
    Rng *rng = problem->rng;
    const Field *field = &fields->items[rng_below(rng, fields->count)];
    for (uint64_t count = 1 + rng_below(rng, MIN(fields->count, 3)); count > 0; count--)
        shake(problem, &fields->items[rng_below(rng, fields->count)]);
    bool found = condition_gap(problem->trial, &problem->wanted).met;
    if (!found && !rng_one_in(rng, 8))
        found = invert_condition(problem->trial, &problem->wanted, (Choices){.rng = rng});
    else if (!found)
        found = rng_one_in(rng, 2) ? explore_field(problem, field)
                                   : explore_descent(problem, fields, false);
    return settle(problem, found, false);
}

/* Where inversion fails for a field against a constant, or for a term against itself, all does. */
static bool is_bare(const Problem *problem) {
    const Condition *wanted = &problem->wanted;
    const Term *left = trial_term(problem->trial, wanted->sides[0]);
    const Term *right = trial_term(problem->trial, wanted->sides[1]);
    if (wanted->cases || wanted->order == ORDER_REAL)
        return false;
    return left == right || (left->plain && right->plain && !(left->support && right->support));
}

static bool try_search(Problem *problem) {
    Fields fields;
    fields.count = 0;
    fields_add(&fields, problem->trial, &problem->wanted);
    if (fields.count == 0 || (!problem->patch_count && is_bare(problem)))
        return false;
    bool modest = problem->goal->effort != EFFORT_HIGH;
    if (modest && problem->patch_count) {
        int64_t limit = fields.count == 1 ? RECONCILE_ONE_FUEL : RECONCILE_MANY_FUEL;
        problem->trial->fuel = MIN(problem->trial->fuel, limit);
    }
    if ((problem->patch_count && settle_inversion(problem, NULL)) || try_fields(problem, &fields))
        return true;
    const Field *widest = &fields.items[0];
    if (fields.count == 1 && widest->bits <= 8)
        return false; /* every value has been tried */
    for (unsigned i = 0; i < RANDOM_INVERSIONS; i++)
        if (settle_inversion(problem, problem->rng))
            return true;
    if (modest)
        return false;
    if (fields.count == 1 && widest->bits <= EXHAUSTIVE_BITS && !problem->patch_count)
        return settle(problem, explore_exhaustively(problem, widest), false);
    while (--problem->trial->fuel > 0)
        if (try_luck(problem, &fields))
            return true;
    return false;
}

/* Each guess that applies gets a third of the fuel that is left. A clean answer does not rule out
 * the others: a run of zeros reads the same in every way. */
static bool try_guesses(Problem *problem) {
    for (Guess guess = 0; guess < GUESS_COUNT; guess++) {
        TermId top = MAX(problem->wanted.sides[0], problem->wanted.sides[1]);
        if (!guess_apply(problem->trial, guess, top + 1U))
            continue;
        int64_t reserve = trial_ration(problem->trial, 3);
        if (!try_inversion(problem))
            try_search(problem);
        problem->order += problem_has_clean(problem);
        trial_refuel(problem->trial, reserve);
        problem_reset(problem);
        load_goal(problem);
    }
    return problem_has_clean(problem);
}

size_t arithmetic_solve(TaintLog *log, const Goal *goal, Rng *rng, Patch *patches) {
    if (goal->kind == MIRAGE_SITE_MEMORY || !(goal->compare->label[0] | goal->compare->label[1]))
        return 0;
    Problem problem;
    problem_begin(&problem, log, goal, rng, patches);
    if (!system_solve(&problem) && load_goal(&problem) && !try_inversion(&problem) &&
        !try_guesses(&problem))
        try_search(&problem);
    return problem_end(&problem);
}
