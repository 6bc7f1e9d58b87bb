#include "solve/methods/equations.h"

#include "solve/methods/field.h"

#include <math.h>

#define MAX_UNKNOWNS 8U
/* One step settles linear equations. The others are for curved ones and for rounding. */
#define MAX_STEPS 12U
#define NEGLIGIBLE 1e-9

typedef struct System {
    Trial *trial;
    const Condition *equations[MAX_UNKNOWNS];
    size_t count;
    Fields fields;
    /* For each equation: what a step of one in each field adds to it, and last what it lacks. */
    uint64_t rows[MAX_UNKNOWNS][MAX_UNKNOWNS + 1];
} System;

static void add_equation(System *system, const Condition *condition) {
    if (system->count == MAX_UNKNOWNS || !condition_is_equality(condition) ||
        condition->order == ORDER_REAL)
        return;
    system->equations[system->count++] = condition;
    fields_add(&system->fields, system->trial, condition);
    system->fields.count = MIN(system->fields.count, MAX_UNKNOWNS);
}

static uint64_t residue(const System *system, size_t row) {
    const Condition *equation = system->equations[row];
    return trial_value(system->trial, equation->sides[0]) -
           trial_value(system->trial, equation->sides[1]);
}

static bool is_solved(const System *system) {
    for (size_t row = 0; row < system->count; row++)
        if (!condition_gap(system->trial, system->equations[row]).met)
            return false;
    return true;
}

/* Entries are moved to the top of a word, so that every equation is one modulo 2^64. */
static void linearise(System *system) {
    size_t mark = system->trial->depth, width = system->fields.count;
    for (size_t row = 0; row < system->count; row++)
        system->rows[row][width] = -residue(system, row);
    for (size_t column = 0; column < width; column++) {
        const Field *field = &system->fields.items[column];
        uint64_t value = field_value(system->trial, field);
        field_set(system->trial, field, value ^ 1);
        for (size_t row = 0; row < system->count; row++) {
            uint64_t rise = residue(system, row) + system->rows[row][width];
            system->rows[row][column] = value & 1 ? -rise : rise;
        }
        trial_undo(system->trial, mark);
    }
    for (size_t row = 0; row < system->count; row++)
        for (size_t column = 0; column <= width; column++)
            system->rows[row][column] <<= 64 - system->equations[row]->bits;
    system->trial->fuel -= (int64_t)(system->count * system->count * width);
}

/* Gauss-Jordan elimination. Fields that are left free do not move. */
static void step_over_reals(const System *system, uint64_t *steps) {
    double rows[MAX_UNKNOWNS][MAX_UNKNOWNS + 1] = {0};
    size_t width = system->fields.count, pivots[MAX_UNKNOWNS];
    for (size_t row = 0; row < system->count; row++)
        for (size_t column = 0; column <= width; column++)
            rows[row][column] = ldexp((double)(int64_t)system->rows[row][column],
                                      system->equations[row]->bits - 64);
    for (size_t row = 0; row < system->count; row++) {
        size_t pivot = 0;
        for (size_t column = 1; column < width; column++)
            pivot = fabs(rows[row][column]) > fabs(rows[row][pivot]) ? column : pivot;
        pivots[row] = fabs(rows[row][pivot]) > NEGLIGIBLE ? pivot : width;
        for (size_t other = 0; other < system->count && pivots[row] < width; other++) {
            double factor = other == row ? 0 : rows[other][pivot] / rows[row][pivot];
            for (size_t column = 0; column <= width; column++)
                rows[other][column] -= factor * rows[row][column];
        }
    }
    for (size_t row = 0; row < system->count; row++)
        if (pivots[row] < width)
            steps[pivots[row]] = bits_truncate(round(rows[row][width] / rows[row][pivots[row]]));
}

/* Moves the entry with the fewest factors of two, which divides all others, into row `first`. */
static size_t choose_pivot(System *system, size_t first) {
    size_t best_row = first, best = 0;
    for (size_t row = first; row < system->count; row++)
        for (size_t column = 0; column < system->fields.count; column++)
            if (bits_lowest(system->rows[row][column]) <
                bits_lowest(system->rows[best_row][best])) {
                best_row = row;
                best = column;
            }
    for (size_t column = 0; column <= system->fields.count; column++) {
        uint64_t entry = system->rows[first][column];
        system->rows[first][column] = system->rows[best_row][column];
        system->rows[best_row][column] = entry;
    }
    return best;
}

static uint64_t quotient(uint64_t value, uint64_t divisor) {
    unsigned zeros = bits_lowest(divisor);
    uint64_t result = bits_right(value, zeros) * bits_inverse(bits_right(divisor, zeros));
    return (uint64_t)bits_signed(result, 64 - zeros);
}

static void step_modulo(System *system, uint64_t *steps) {
    size_t width = system->fields.count, pivots[MAX_UNKNOWNS], rank = 0;
    for (; rank < system->count; rank++) {
        size_t pivot = pivots[rank] = choose_pivot(system, rank);
        if (!system->rows[rank][pivot])
            break;
        for (size_t row = rank + 1; row < system->count; row++) {
            uint64_t factor = quotient(system->rows[row][pivot], system->rows[rank][pivot]);
            for (size_t column = 0; column <= width; column++)
                system->rows[row][column] -= factor * system->rows[rank][column];
        }
    }
    while (rank-- > 0) {
        uint64_t lack = system->rows[rank][width];
        for (size_t column = 0; column < width; column++)
            lack -= system->rows[rank][column] * steps[column];
        steps[pivots[rank]] = quotient(lack, system->rows[rank][pivots[rank]]);
    }
}

/* Returns whether any field moved. */
static bool take_step(System *system, bool modular) {
    uint64_t steps[MAX_UNKNOWNS] = {0}, any = 0;
    size_t mark = system->trial->depth;
    linearise(system);
    if (modular)
        step_modulo(system, steps);
    else
        step_over_reals(system, steps);
    for (size_t i = 0; i < system->fields.count; i++) {
        const Field *field = &system->fields.items[i];
        field_set(system->trial, field, field_value(system->trial, field) + steps[i]);
        any |= steps[i];
    }
    trial_release(system->trial, mark);
    return any;
}

static bool reads(const Trial *trial, const Condition *condition, const Term *field) {
    for (unsigned side = 0; side < 2; side++) {
        const Term *term = trial_term(trial, condition->sides[side]);
        if (term->support & field->support && term->first <= field->last &&
            field->first <= term->last)
            return true;
    }
    return false;
}

/* Whether one side is a field that nothing else tests. That can be filled in afterwards. */
static bool has_own_field(const Problem *problem, const Condition *guard) {
    for (unsigned side = 0; side < 2; side++) {
        const Term *field = trial_term(problem->trial, guard->sides[side]);
        const Term *other = trial_term(problem->trial, guard->sides[!side]);
        bool is_own = field->support && field->plain && other->support &&
                      field->first > other->last && !reads(problem->trial, &problem->wanted, field);
        for (size_t i = 0; is_own && i < problem->guard_count; i++)
            is_own =
                &problem->guards[i] == guard || !reads(problem->trial, &problem->guards[i], field);
        if (is_own)
            return true;
    }
    return false;
}

/* Narrow fields have their answer among the integers; wide ones may need the overflow. */
bool equations_solve(Problem *problem) {
    System system;
    system.trial = problem->trial;
    system.count = system.fields.count = 0;
    add_equation(&system, &problem->wanted);
    for (size_t i = 0; i < problem->guard_count && system.count > 0; i++)
        if (!has_own_field(problem, &problem->guards[i]))
            add_equation(&system, &problem->guards[i]);
    if (system.count < 2 || system.fields.count < 2)
        return false;
    size_t mark = system.trial->depth;
    if (take_step(&system, true) && is_solved(&system))
        return true;
    trial_undo(system.trial, mark);
    for (unsigned step = 0; step < MAX_STEPS && system.trial->fuel > 0; step++)
        if (!take_step(&system, false) || is_solved(&system))
            break;
    return is_solved(&system);
}
