#include "solve/problem/condition.h"

#include <math.h>

#define ORDERED (MIRAGE_EQUAL | MIRAGE_GREATER | MIRAGE_LESS)
/* How far a comfortable value is past a small bound: room for a few more records or loop passes. */
#define MARGIN 16U
#define CASES_PER_FUEL 8U

static bool describe_switch(Formula *formula, const Goal *goal, Condition *condition) {
    if (goal->outcome > goal->case_count)
        return false;
    if (goal->outcome) {
        uint64_t value = goal->cases[goal->outcome - 1] & bits_mask(goal->bits);
        condition->sides[1] = formula_constant(formula, value);
        condition->relations = MIRAGE_EQUAL;
    } else {
        condition->relations = ORDERED;
        condition->cases = goal->cases;
        condition->case_count = goal->case_count;
    }
    return true;
}

bool condition_of_goal(Trial *trial, const Goal *goal, uint32_t limit, Condition *condition) {
    const MirageCompare *compare = goal->compare;
    Formula *formula = &trial->formula;
    bool real = goal->kind == MIRAGE_SITE_FLOAT;
    if (goal->kind == MIRAGE_SITE_MEMORY || goal->bits == 0 || goal->bits > 64 ||
        (real && goal->bits != 32 && goal->bits != 64))
        return false;
    *condition = (Condition){.bits = goal->bits};
    condition->sides[0] = formula_add(formula, compare->label[0], compare->value[0], limit);
    bool valid = goal->outcome <= 1;
    if (goal->kind == MIRAGE_SITE_SWITCH) {
        valid = describe_switch(formula, goal, condition);
    } else {
        unsigned relations = goal->outcome ? goal->predicate : ~goal->predicate;
        condition->sides[1] = formula_add(formula, compare->label[1], compare->value[1], limit);
        condition->relations = relations & (real ? ORDERED | MIRAGE_UNORDERED : ORDERED);
        condition->order = real ? ORDER_REAL : predicate_order(goal->predicate);
    }
    const TermId *sides = condition->sides;
    if (!real && condition_is_equality(condition) &&
        terms_overlap(&formula->terms[sides[0]], &formula->terms[sides[1]]))
        condition->difference = formula_xor(formula, sides[0], sides[1], goal->bits);
    trial_adopt(trial);
    return valid;
}

Condition condition_of_term(const Term *term, bool value) {
    return (Condition){.sides = {term->left, term->right},
                       .relations = (value ? term->detail : ~term->detail) & ORDERED,
                       .bits = term->bits,
                       .order = predicate_order(term->detail)};
}

bool condition_is_met_by(const Condition *condition, uint64_t left, uint64_t right) {
    for (size_t i = 0; condition->cases && i < condition->case_count; i++)
        if (!((condition->cases[i] ^ left) & bits_mask(condition->bits)))
            return false;
    return relation_between(left, right, condition->bits, condition->order) & condition->relations;
}

static double distance_between(const Condition *condition, uint64_t left, uint64_t right) {
    if (condition->order == ORDER_REAL)
        return bits_to_real(left, condition->bits) - bits_to_real(right, condition->bits);
    /* An equality has no sign of its own. Read with one, a result that dips below zero is near. */
    Order order = condition_is_equality(condition) && condition->bits >= 32 &&
                          bits_magnitude(right, condition->bits) < bits_sign(condition->bits) / 2
                      ? ORDER_SIGNED
                      : condition->order;
    uint64_t a = bits_rank(left, condition->bits, order);
    uint64_t b = bits_rank(right, condition->bits, order);
    return a < b ? -(double)(b - a) : (double)(a - b);
}

Gap condition_gap(Trial *trial, const Condition *condition) {
    if (!trial_knows(trial, condition->sides[0]) || !trial_knows(trial, condition->sides[1]))
        return (Gap){0};
    uint64_t left = trial->values[condition->sides[0]], right = trial->values[condition->sides[1]];
    trial->fuel -= (int64_t)(1 + condition->case_count / CASES_PER_FUEL);
    return (Gap){.known = true,
                 .met = condition_is_met_by(condition, left, right),
                 .wrong = (left ^ right) & bits_mask(condition->bits),
                 .distance = distance_between(condition, left, right)};
}

/* Collects the candidates that are new and do meet the condition. */
typedef struct Targets {
    const Condition *condition;
    unsigned side;
    uint64_t other;
    const Term *term;
    uint64_t *values;
    size_t count;
} Targets;

static void propose(Targets *targets, uint64_t value) {
    value &= bits_mask(targets->condition->bits);
    if (targets->count == CONDITION_MAX_TARGETS || value & ~targets->term->possible)
        return;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->values[i] == value)
            return;
    if (targets->side ? condition_is_met_by(targets->condition, targets->other, value)
                      : condition_is_met_by(targets->condition, value, targets->other))
        targets->values[targets->count++] = value;
}

/* The greatest value up to `limit` that has no bits outside `possible`. */
static uint64_t round_down(uint64_t limit, uint64_t possible) {
    return (limit | bits_smear(limit & ~possible)) & possible;
}

/* The least such value from `limit` on, or 0 if there is none. */
static uint64_t round_up(uint64_t limit, uint64_t possible) {
    return limit & ~possible ? ((round_down(limit, possible) | ~possible) + 1) & possible : limit;
}

/* Proposes the first value that the term can have from `distance` past the other side on. */
static void propose_integer(Targets *targets, uint64_t distance, bool upwards) {
    const Condition *condition = targets->condition;
    uint64_t all = bits_mask(condition->bits), possible = targets->term->possible & all;
    uint64_t rank = bits_rank(targets->other, condition->bits, condition->order);
    rank = upwards ? rank + MIN(distance, all - rank) : rank - MIN(distance, rank);
    uint64_t value = bits_unrank(rank, condition->bits, condition->order);
    if (condition->order == ORDER_SIGNED && value & ~possible & bits_sign(condition->bits))
        value = 0;
    value = MIN(value, targets->term->most);
    propose(targets, upwards ? round_up(value, possible) : round_down(value, possible));
}

static void propose_real(Targets *targets, double distance, bool upwards) {
    unsigned bits = targets->condition->bits;
    double other = bits_to_real(targets->other, bits);
    propose(targets, bits_from_real(upwards ? other + distance : other - distance, bits));
}

static void propose_boundary(Targets *targets, bool upwards) {
    const Condition *condition = targets->condition;
    if (condition->order != ORDER_REAL) {
        propose_integer(targets, !(condition->relations & MIRAGE_EQUAL), upwards);
        return;
    }
    uint64_t rank = bits_rank(targets->other, condition->bits, ORDER_REAL);
    size_t count = targets->count;
    for (uint64_t step = 0; step <= 2 && count == targets->count; step++) /* two zeros */
        propose(targets,
                bits_unrank(upwards ? rank + step : rank - step, condition->bits, ORDER_REAL));
    if (targets->term->plain)
        return;
    /* A difference of larger numbers lacks the low bits that the very boundary needs. */
    uint64_t grain = UINT64_C(1) << (condition->bits / 4);
    rank = bits_unrank(upwards ? rank + 2 * grain : rank - 2 * grain, condition->bits, ORDER_REAL);
    propose(targets, rank & -grain);
}

/* Halfway to zero, or as far again away from it. */
static void propose_comfortable(Targets *targets, bool upwards) {
    const Condition *condition = targets->condition;
    if (condition->order == ORDER_REAL) {
        double size = fabs(bits_to_real(targets->other, condition->bits));
        propose_real(targets, size > 0 ? size / 2 : 1, upwards);
        return;
    }
    bool negative = condition->order == ORDER_SIGNED && targets->other & bits_sign(condition->bits);
    uint64_t size = negative ? bits_magnitude(targets->other, condition->bits) : targets->other;
    uint64_t here = targets->term->logged;
    if (size > UINT32_MAX && here > UINT32_MAX && bits_magnitude(size - here, 64) <= UINT32_MAX)
        propose_integer(targets, MARGIN, upwards); /* two addresses: their size means nothing */
    else
        propose_integer(targets, upwards == negative && size ? size / 2 : size / 2 + MARGIN,
                        upwards);
}

static void propose_random(Targets *targets, bool upwards, Rng *rng) {
    const Condition *condition = targets->condition;
    if (condition->order == ORDER_REAL) {
        double size = fabs(bits_to_real(targets->other, condition->bits)) + 1;
        propose_real(targets, ldexp(size * rng_fraction(rng), -(int)rng_below(rng, 16)), upwards);
        return;
    }
    unsigned widest = MIN(bits_width(targets->term->most), condition->bits);
    unsigned width = 1 + (unsigned)rng_below(rng, widest);
    propose_integer(targets, 1 + (rng_next(rng) & bits_mask(width)), upwards);
}

static void propose_ordered(Targets *targets, Rng *rng) {
    const Condition *condition = targets->condition;
    bool up = condition->relations & (targets->side ? MIRAGE_LESS : MIRAGE_GREATER);
    bool down = condition->relations & (targets->side ? MIRAGE_GREATER : MIRAGE_LESS);
    if (rng)
        propose_random(targets, up && (!down || rng_one_in(rng, 2)), rng);
    propose_boundary(targets, up);
    if (up && down)
        propose_boundary(targets, false);
    propose_comfortable(targets, up);
    propose(targets, 0);
    if (condition->order != ORDER_REAL) {
        propose(targets, targets->term->most);
        propose_integer(targets, UINT64_MAX, up);
    }
}

static void propose_default(Targets *targets, Rng *rng) {
    const Condition *condition = targets->condition;
    uint64_t least = UINT64_MAX, most = 0, possible = targets->term->possible;
    for (size_t i = 0; i < condition->case_count; i++) {
        least = MIN(least, condition->cases[i]);
        most = MAX(most, condition->cases[i]);
    }
    if (rng)
        propose(targets, rng_next(rng) & possible);
    propose(targets, round_up(most + 1, possible));
    propose(targets, round_down(least - 1, possible));
    for (size_t i = 0; i < MIN(condition->case_count, MARGIN) && targets->count < 2; i++)
        propose(targets, round_up(condition->cases[i] + 1, possible));
}

size_t condition_targets(Trial *trial, const Condition *condition, unsigned side, Rng *rng,
                         uint64_t *values) {
    Targets targets = {.condition = condition,
                       .side = side,
                       .other =
                           trial_value(trial, condition->sides[!side]) & bits_mask(condition->bits),
                       .term = trial_term(trial, condition->sides[side])};
    targets.values = values;
    if (!targets.term->support)
        return 0;
    if (condition->cases)
        propose_default(&targets, rng);
    else if (condition->relations & (MIRAGE_GREATER | MIRAGE_LESS))
        propose_ordered(&targets, rng);
    else
        propose(&targets, targets.other);
    if (condition->order == ORDER_REAL && targets.count == 0) { /* to or from not-a-number */
        propose(&targets, bits_from_real(NAN, condition->bits));
        propose(&targets, bits_from_real(1, condition->bits));
    }
    trial->fuel -= (int64_t)(targets.count * (2 + condition->case_count / CASES_PER_FUEL));
    return targets.count;
}
