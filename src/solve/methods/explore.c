#include "solve/methods/explore.h"

#include <math.h>

/* A descent that still gains after this many passes over the fields is crawling along a valley. */
#define MAX_PASSES 8U

/* Fields that together are the variable of a search, the first in its lowest bits. */
typedef struct Axis {
    Problem *problem;
    const Field *fields;
    size_t count;
    size_t mark; /* of the trial with none of them moved */
} Axis;

static bool move_to(const Axis *axis, uint64_t value) {
    Trial *trial = axis->problem->trial;
    trial_undo(trial, axis->mark);
    for (size_t i = 0; i < axis->count; i++) {
        if (!field_set(trial, &axis->fields[i], value))
            return false;
        value = bits_right(value, axis->fields[i].bits);
    }
    return true;
}

static Gap measure_goal(void *context, uint64_t value) {
    const Axis *axis = context;
    if (!move_to(axis, value))
        return (Gap){0};
    return condition_gap(axis->problem->trial, &axis->problem->wanted);
}

static ValueSearch search_along(Axis *axis) {
    ValueSearch search = field_search(axis->problem->trial, axis->fields);
    search.measure = measure_goal;
    search.context = axis;
    return search;
}

static bool conclude(Axis *axis, const ValueSearch *search) {
    if (search->best_gap.met && measure_goal(axis, search->best).met)
        return true;
    trial_undo(axis->problem->trial, axis->mark);
    return false;
}

bool explore_field(Problem *problem, const Field *field) {
    Axis axis = {problem, field, 1, problem->trial->depth};
    ValueSearch search = search_along(&axis);
    bool modular = condition_is_equality(&problem->wanted) && problem->wanted.order != ORDER_REAL;
    if (field->bits <= 8)
        value_search_sweep(&search, UINT64_MAX);
    else if (!value_search_slope(&search) && modular && !value_search_lift(&search))
        value_search_linear(&search);
    return conclude(&axis, &search);
}

bool explore_exhaustively(Problem *problem, const Field *field) {
    Axis axis = {problem, field, 1, problem->trial->depth};
    ValueSearch search = search_along(&axis);
    search.start = rng_next(problem->rng) & bits_mask(field->bits);
    value_search_sweep(&search, UINT64_MAX);
    return conclude(&axis, &search);
}

bool explore_jointly(Problem *problem, const Fields *fields) {
    Axis axis = {problem, fields->items, 0, problem->trial->depth};
    ValueSearch search = search_along(&axis);
    for (axis.count = 1; axis.count < fields->count; axis.count++) {
        const Field *field = &fields->items[axis.count];
        if (search.bits + field->bits > 64)
            break;
        search.start |= field_value(problem->trial, field) << search.bits;
        search.bits += field->bits;
    }
    if (axis.count > 1 && condition_is_equality(&problem->wanted))
        value_search_linear(&search);
    return conclude(&axis, &search);
}

static bool is_allowed(const Axis *axis, uint64_t value) {
    return move_to(axis, value) && problem_broken(axis->problem, NULL) == 0;
}

/* The value farthest from the start towards the best that keeps the guards, if those are ranges. */
static uint64_t retreat(const Axis *axis, const ValueSearch *search) {
    if (is_allowed(axis, search->best))
        return search->best;
    uint64_t good = bits_rank(search->start, search->bits, search->order);
    uint64_t bad = bits_rank(search->best, search->bits, search->order);
    while (MAX(good, bad) - MIN(good, bad) > 1 && *search->fuel > 0) {
        uint64_t middle = MIN(good, bad) + (MAX(good, bad) - MIN(good, bad)) / 2;
        *(is_allowed(axis, bits_unrank(middle, search->bits, search->order)) ? &good : &bad) =
            middle;
    }
    return bits_unrank(good, search->bits, search->order);
}

/* Returns whether the field moved, and updates `*gap` if so. */
static bool improve(Problem *problem, const Field *field, bool guarded, Gap *gap) {
    Axis axis = {problem, field, 1, problem->trial->depth};
    ValueSearch search = search_along(&axis);
    value_search_slope(&search);
    Gap next = {0};
    if (search.best_gap.known && search.best != search.start)
        next = measure_goal(&axis, guarded ? retreat(&axis, &search) : search.best);
    if (!next.met && !(next.known && fabs(next.distance) < fabs(gap->distance))) {
        trial_undo(problem->trial, axis.mark);
        return false;
    }
    trial_release(problem->trial, axis.mark);
    *gap = next;
    return true;
}

static double weight_of(Problem *problem, const Field *field, Gap here) {
    Axis axis = {problem, field, 1, problem->trial->depth};
    Gap there = measure_goal(&axis, field_value(problem->trial, field) ^ 1);
    trial_undo(problem->trial, axis.mark);
    return there.known ? fabs(there.distance - here.distance) : 0;
}

/* A light field that moves first runs to its limit, and cannot make up what a heavy one leaves. */
static void sort_by_weight(Problem *problem, const Fields *fields, Gap gap, Field *sorted) {
    double weights[MAX_FIELDS];
    for (size_t i = 0; i < fields->count; i++) {
        double weight = weight_of(problem, &fields->items[i], gap);
        size_t place = i;
        for (; place > 0 && weights[place - 1] < weight; place--) {
            weights[place] = weights[place - 1];
            sorted[place] = sorted[place - 1];
        }
        weights[place] = weight;
        sorted[place] = fields->items[i];
    }
}

bool explore_descent(Problem *problem, const Fields *fields, bool guarded) {
    Gap gap = condition_gap(problem->trial, &problem->wanted);
    if (!gap.known || isnan(gap.distance))
        gap.distance = INFINITY;
    Field sorted[MAX_FIELDS];
    sort_by_weight(problem, fields, gap, sorted);
    bool moved = true;
    for (unsigned pass = 0; pass < MAX_PASSES && moved && !gap.met; pass++) {
        moved = false;
        for (size_t i = 0; i < fields->count && !gap.met && problem->trial->fuel > 0; i++)
            moved |= improve(problem, &sorted[i], guarded, &gap);
    }
    return gap.met;
}
