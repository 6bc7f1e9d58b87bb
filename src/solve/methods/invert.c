#include "solve/methods/invert.h"

#include "solve/expr/preimage.h"
#include "solve/expr/slice.h"
#include "solve/methods/congruence.h"

#include <math.h>

/* Backtracking is exponential at worst. These steps allow a few dead ends at each term. */
#define BASE_STEPS 96
#define STEPS_PER_TERM 6
#define STEP_FUEL 4
#define TABLE_FUEL 128
#define CONGRUENCE_FUEL 64
/* Levels of a sum that are searched for a common factor. */
#define STRIDE_DEPTH 5U
/* Lets factoring spend this part of the fuel that is left. */
#define FACTORING_SHARE 3

typedef struct Inverter {
    Trial *trial;
    Choices choices;
    int64_t steps;
    /* A term above is being solved again for more of its bits, and may overrule what it set. */
    bool revising;
} Inverter;

static bool require(Inverter *inverter, TermId id, Demand demand);
static bool require_condition(Inverter *inverter, const Condition *condition);

static const Term *term_at(const Inverter *inverter, TermId id) {
    return trial_term(inverter->trial, id);
}

static TermId operand_of(const Term *term, unsigned side) {
    return side ? term->right : term->left;
}

static bool has(Trial *trial, TermId id, Demand demand) {
    return trial_knows(trial, id) && !((trial->values[id] ^ demand.value) & demand.mask);
}

/* The later field is the less likely to have been tested already. */
static unsigned first_side(const Inverter *inverter, TermId left, TermId right) {
    const Term *a = term_at(inverter, left), *b = term_at(inverter, right);
    if (!a->support || !b->support)
        return !a->support;
    if (inverter->choices.rng)
        return rng_one_in(inverter->choices.rng, 2);
    return (b->last > a->last) != inverter->choices.earlier;
}

static bool is_entangled(const Inverter *inverter, const Term *term) {
    return !term->plain &&
           terms_overlap(term_at(inverter, term->left), term_at(inverter, term->right));
}

/* Keeps what was done since `mark` only if it did the job. */
static bool confirm(Inverter *inverter, TermId id, Demand demand, size_t mark, bool done) {
    if (done &&
        (!is_entangled(inverter, term_at(inverter, id)) || has(inverter->trial, id, demand)))
        return true;
    trial_undo(inverter->trial, mark);
    return false;
}

static bool require_both(Inverter *inverter, TermId id, Demand demand, Demand left, Demand right) {
    const Term *term = term_at(inverter, id);
    size_t mark = inverter->trial->depth;
    bool swap = inverter->choices.rng && rng_one_in(inverter->choices.rng, 2);
    bool done = require(inverter, operand_of(term, swap), swap ? right : left) &&
                require(inverter, operand_of(term, !swap), swap ? left : right);
    return confirm(inverter, id, demand, mark, done);
}

/* For a term that moves, copies and drops bits of its left operand, `count` places if it shifts. */
static bool require_moved(Inverter *inverter, TermId id, uint64_t count, Demand demand) {
    const Term *term = term_at(inverter, id);
    uint64_t ones = term_source_bits(term, count, demand.value);
    uint64_t zeros = term_source_bits(term, count, demand.mask & ~demand.value);
    bool defined = true;
    if (ones & zeros || (term_apply(term, ones, count, &defined) & demand.mask) != demand.value)
        return false;
    size_t mark = inverter->trial->depth;
    bool done = require(inverter, term->left, (Demand){ones, ones | zeros});
    return confirm(inverter, id, demand, mark, done);
}

static bool require_masked(Inverter *inverter, const Term *term, unsigned side, Demand demand) {
    uint64_t constant = term_at(inverter, operand_of(term, !side))->logged;
    uint64_t fixed = term->op == MIRAGE_OP_AND ? ~constant : constant;
    return !((demand.value ^ constant) & demand.mask & fixed) &&
           require(inverter, operand_of(term, side), (Demand){demand.value, demand.mask & ~fixed});
}

/* An OR's zeros bind both operands, and each of its ones either. Where both could give a bit, they
 * are mostly parts of one number that were shifted into place: it belongs to the higher part. */
static bool require_or(Inverter *inverter, TermId id, Demand demand) {
    const Term *term = term_at(inverter, id);
    uint64_t left = term_at(inverter, term->left)->possible;
    uint64_t right = term_at(inverter, term->right)->possible;
    uint64_t contested = demand.value & left & right;
    unsigned side = bits_lowest(left) == bits_lowest(right)
                        ? first_side(inverter, term->left, term->right)
                        : bits_lowest(right) > bits_lowest(left);
    for (unsigned turn = 0; turn < (contested ? 4U : 1U); turn++, side ^= 1) {
        Demand demands[2] = {{demand.value & left, demand.mask},
                             {demand.value & right, demand.mask}};
        demands[!side].value &= ~contested;
        if (turn >= 2)
            demands[!side].mask &= ~contested;
        if (require_both(inverter, id, demand, demands[0], demands[1]))
            return true;
    }
    return false;
}

/* An AND's ones bind both operands. Its zeros go to one, apart from those that the other has. */
static bool require_and(Inverter *inverter, TermId id, Demand demand) {
    const Term *term = term_at(inverter, id);
    uint64_t zeros = demand.mask & ~demand.value;
    unsigned side = first_side(inverter, term->left, term->right);
    for (unsigned turn = 0; turn < (zeros ? 2U : 1U); turn++, side ^= 1) {
        uint64_t given = zeros & ~trial_value(inverter->trial, operand_of(term, !side));
        Demand demands[2];
        demands[side] = (Demand){demand.value, demand.mask & ~given};
        demands[!side] = (Demand){demand.value, demand.value | given};
        if (require_both(inverter, id, demand, demands[0], demands[1]))
            return true;
    }
    return false;
}

static bool require_bitwise(Inverter *inverter, TermId id, Demand demand) {
    const Term *term = term_at(inverter, id);
    if (term->op == MIRAGE_OP_CONCAT) {
        uint64_t low = bits_mask(term->detail);
        return require_both(inverter, id, demand, (Demand){demand.value, demand.mask & low},
                            (Demand){bits_right(demand.value, term->detail),
                                     bits_right(demand.mask, term->detail)});
    }
    for (unsigned side = 0; side < 2; side++)
        if (!term_at(inverter, operand_of(term, !side))->support)
            return require_masked(inverter, term, side, demand);
    return term->op == MIRAGE_OP_OR ? require_or(inverter, id, demand)
                                    : require_and(inverter, id, demand);
}

static bool is_printable(uint64_t byte) {
    return byte >= ' ' && byte <= '~';
}

/* The least entry that fits is the least likely to be a table's mark for "invalid". */
static bool require_index(Inverter *inverter, const Term *term, Demand demand) {
    uint64_t limit = MIN(term_at(inverter, term->left)->most, MIRAGE_TABLE_ENTRIES - 1);
    uint8_t indices[MIRAGE_TABLE_ENTRIES];
    size_t count = 0, best = 0;
    uint64_t least = UINT64_MAX;
    inverter->trial->fuel -= TABLE_FUEL;
    for (uint64_t index = 0; index <= limit; index++) {
        uint64_t entry = term_entry(term, index);
        if ((entry ^ demand.value) & demand.mask || entry & ~term->possible)
            continue;
        if (count == 0 || entry < least ||
            (entry == least && is_printable(index) && !is_printable(indices[best]))) {
            least = entry;
            best = count;
        }
        indices[count++] = (uint8_t)index;
    }
    if (inverter->choices.rng)
        best = rng_below(inverter->choices.rng, count);
    for (size_t i = 0; i < count && inverter->steps > 0; i++)
        if (require(inverter, term->left, (Demand){indices[(best + i) % count], UINT64_MAX}))
            return true;
    return false;
}

/* An inequality holds none of its bits: another demand on the same field may still move it. */
static bool require_compare(Inverter *inverter, const Term *term, Demand demand) {
    Condition condition = condition_of_term(term, demand.value);
    size_t mark = inverter->trial->depth;
    if (!require_condition(inverter, &condition))
        return false;
    if (!condition_is_equality(&condition))
        trial_release(inverter->trial, mark);
    return true;
}

static bool require_operand(Inverter *inverter, TermId id, unsigned side, Demand demand) {
    Trial *trial = inverter->trial;
    const Term *term = term_at(inverter, id);
    TermId sought = operand_of(term, side);
    if (!term_at(inverter, sought)->support)
        return false;
    uint64_t other = trial_value(trial, operand_of(term, !side));
    if (side == 0 && term->op >= MIRAGE_OP_SHL && term->op <= MIRAGE_OP_ROTL)
        return require_moved(inverter, id, other, demand);
    Rng *rng = inverter->choices.rng;
    uint64_t spare = rng ? rng_next(rng) & term->possible : trial_value(trial, id);
    Equation equation = {.term = term,
                         .side = side,
                         .most = term_at(inverter, sought)->most,
                         .current = trial_value(trial, sought),
                         .other = other,
                         .result = demand.value | (spare & ~demand.mask),
                         .mask = demand.mask};
    if (demand.mask == term->possible)
        equation.mask = bits_mask(term->bits);
    Demand demands[MAX_PREIMAGES];
    size_t count = preimage_find(&equation, rng, demands), mark = trial->depth;
    trial->fuel -= (int64_t)(STEP_FUEL + count);
    for (size_t i = 0; i < count; i++)
        if (confirm(inverter, id, demand, mark, require(inverter, sought, demands[i])))
            return true;
    return false;
}

static bool require_pair(Inverter *inverter, TermId id, Demand demand, unsigned side,
                         uint64_t value, uint64_t other) {
    uint64_t mask = bits_mask(term_at(inverter, id)->bits);
    Demand demands[2] = {{value, mask}, {other, mask}};
    return require_both(inverter, id, demand, demands[side], demands[!side]);
}

/* Sets one operand, and leaves the rest of the job to the other. */
static bool require_given(Inverter *inverter, TermId id, Demand demand, unsigned side,
                          uint64_t value) {
    const Term *term = term_at(inverter, id);
    size_t mark = inverter->trial->depth;
    bool done = require(inverter, operand_of(term, side), (Demand){value, bits_mask(term->bits)}) &&
                (has(inverter->trial, id, demand) || require_operand(inverter, id, !side, demand));
    return confirm(inverter, id, demand, mark, done);
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* A constant of which the term is a multiple, if nothing overflows. */
static uint64_t stride_of(const Inverter *inverter, TermId id, unsigned depth) {
    const Term *term = term_at(inverter, id);
    if (!term->support)
        return term->logged;
    if (term->op != MIRAGE_OP_ADD && term->op != MIRAGE_OP_MUL)
        return term->possible & -term->possible;
    uint64_t right = depth ? stride_of(inverter, term->right, depth - 1) : 1;
    if (depth == 0 || (right == 1 && term->op == MIRAGE_OP_ADD))
        return 1;
    uint64_t left = stride_of(inverter, term->left, depth - 1);
    return term->op == MIRAGE_OP_ADD ? common_divisor(left, right) : left * right;
}

/* A sum that neither operand reaches alone: one is a digit under the other, or does what it can. */
static bool share_sum(Inverter *inverter, TermId id, unsigned side, Demand demand) {
    const Term *term = term_at(inverter, id);
    TermId part = operand_of(term, side);
    uint64_t stride = stride_of(inverter, operand_of(term, !side), STRIDE_DEPTH);
    uint64_t sum = demand.value;
    if (stride > 1) {
        uint64_t current = trial_value(inverter->trial, part);
        uint64_t near = current - current % stride + sum % stride;
        return require_given(inverter, id, demand, side, near) ||
               (near >= stride && require_given(inverter, id, demand, side, sum % stride));
    }
    bool rising = sum > (trial_value(inverter->trial, id) & demand.mask);
    return require_given(inverter, id, demand, side,
                         rising ? MIN(sum, term_at(inverter, part)->most) : 0);
}

/* Tries the factors that leave another which fits, from both ends in turn. */
static bool share_product(Inverter *inverter, TermId id, unsigned side, Demand demand) {
    const Term *term = term_at(inverter, id);
    uint64_t product = demand.value,
             most = MAX(term_at(inverter, term->left)->most, term_at(inverter, term->right)->most);
    int64_t *fuel = &inverter->trial->fuel, reserve = *fuel - *fuel / FACTORING_SHARE;
    uint64_t low = MAX(product / MAX(most, 1), 2), high = (uint64_t)sqrt((double)product);
    for (bool down = true; low <= high && --*fuel > reserve && inverter->steps > 0; down = !down) {
        uint64_t factor = down ? high-- : low++;
        if (product % factor == 0 &&
            (require_pair(inverter, id, demand, side, factor, product / factor) ||
             require_pair(inverter, id, demand, !side, factor, product / factor)))
            return true;
    }
    return require_given(inverter, id, demand, side, 1) ||
           require_given(inverter, id, demand, !side, 1);
}

static bool require_shared(Inverter *inverter, TermId id, unsigned side, Demand demand) {
    const Term *term = term_at(inverter, id);
    if (!term_at(inverter, term->left)->support || !term_at(inverter, term->right)->support)
        return false;
    switch (term->op) {
    case MIRAGE_OP_ADD:
        side = term_at(inverter, term->right)->most <= term_at(inverter, term->left)->most;
        return share_sum(inverter, id, side, demand);
    case MIRAGE_OP_MUL:
        return share_product(inverter, id, side, demand);
    case MIRAGE_OP_UDIV:
    case MIRAGE_OP_SDIV:
        return require_given(inverter, id, demand, 1, 1);
    case MIRAGE_OP_UREM:
    case MIRAGE_OP_SREM:
        return require_given(inverter, id, demand, 1, demand.value + 1);
    case MIRAGE_OP_UMIN ... MIRAGE_OP_SMAX:
        return require_pair(inverter, id, demand, side, demand.value, demand.value);
    case MIRAGE_OP_FMUL:
    case MIRAGE_OP_FDIV:
        return require_given(inverter, id, demand, 1, bits_from_real(1, term->bits));
    case MIRAGE_OP_SUB:
        return require_given(inverter, id, demand, 1, 0) ||
               require_given(inverter, id, demand, 0, 0);
    default:
        return require_given(inverter, id, demand, 1, 0);
    }
}

/* Few of the dividends with the right remainder may be multiples of what they have to be. */
static bool require_congruent(Inverter *inverter, TermId id, Demand demand) {
    Trial *trial = inverter->trial;
    const Term *term = term_at(inverter, id), *modulus = term_at(inverter, term->right);
    Congruence root;
    if ((term->op != MIRAGE_OP_UREM && term->op != MIRAGE_OP_SREM) || modulus->support ||
        !congruence_solve(&trial->formula, term->left, modulus->logged, demand.value, &root))
        return false;
    size_t mark = trial->depth;
    trial->fuel -= CONGRUENCE_FUEL;
    if (require(inverter, root.variable, (Demand){root.value, UINT64_MAX}) &&
        has(trial, id, demand))
        return true;
    trial_undo(trial, mark);
    return false;
}

static bool require_computed(Inverter *inverter, TermId id, Demand demand) {
    const Term *term = term_at(inverter, id);
    if (term->op == MIRAGE_OP_TABLE)
        return require_index(inverter, term, demand);
    if (term->op == MIRAGE_OP_COMPARE)
        return require_compare(inverter, term, demand);
    unsigned side = first_side(inverter, term->left, term->right);
    return require_operand(inverter, id, side, demand) ||
           require_operand(inverter, id, !side, demand) ||
           require_shared(inverter, id, side, demand) || require_congruent(inverter, id, demand);
}

typedef struct SliceGoal {
    Inverter *inverter;
    Slice slice;
    Demand demand;
} SliceGoal;

/* A root counts only once the terms below have agreed to it. */
static Gap measure_slice(void *context, uint64_t value) {
    SliceGoal *goal = context;
    Gap gap = {.known = true};
    gap.wrong =
        (slice_apply(&goal->slice, value, &gap.known) ^ goal->demand.value) & goal->demand.mask;
    goal->inverter->trial->fuel -= (int64_t)goal->slice.count;
    gap.met = gap.known && !gap.wrong &&
              require(goal->inverter, goal->slice.variable, (Demand){value, UINT64_MAX});
    return gap;
}

/* For a term that uses one value more than once, as x * x and x ^ x >> 16 do. */
__attribute__((noinline)) static bool require_root(Inverter *inverter, TermId id, Demand demand) {
    SliceGoal goal;
    goal.inverter = inverter;
    goal.demand = demand;
    if (!slice_find(&inverter->trial->formula, id, &goal.slice))
        return false;
    ValueSearch search = {.measure = measure_slice,
                          .context = &goal,
                          .fuel = &inverter->trial->fuel,
                          .start = trial_value(inverter->trial, goal.slice.variable),
                          .bits = bits_width(term_at(inverter, goal.slice.variable)->most)};
    if (inverter->choices.rng)
        search.start = rng_next(inverter->choices.rng) & bits_mask(search.bits);
    if (search.bits <= 8)
        return value_search_sweep(&search, UINT64_MAX);
    return value_search_lift(&search) || value_search_linear(&search);
}

static bool require_operation(Inverter *inverter, TermId id, Demand demand) {
    const Term *term = term_at(inverter, id), *right = term_at(inverter, term->right);
    if (term_moves_bits(term, right))
        return require_moved(inverter, id, right->logged, demand);
    bool bitwise =
        term->op == MIRAGE_OP_AND || term->op == MIRAGE_OP_OR || term->op == MIRAGE_OP_CONCAT;
    if (bitwise)
        return require_bitwise(inverter, id, demand) ||
               (is_entangled(inverter, term) && require_root(inverter, id, demand));
    if (has(inverter->trial, id, demand))
        return true;
    if (term->op == MIRAGE_OP_OPAQUE)
        return false;
    if (!is_entangled(inverter, term))
        return require_computed(inverter, id, demand);
    if (term_at(inverter, term->left)->support == right->support)
        return require_root(inverter, id, demand) || require_computed(inverter, id, demand);
    return require_computed(inverter, id, demand) || require_root(inverter, id, demand);
}

/* Adds the demand to those already made of the term. */
static bool require_also(Inverter *inverter, TermId id, Demand demand) {
    Trial *trial = inverter->trial;
    bool revising = inverter->revising;
    Demand held = revising ? (Demand){0} : trial->held[id];
    if ((held.value ^ demand.value) & held.mask & demand.mask)
        return false;
    if (!(demand.mask & ~held.mask))
        return true;
    size_t mark = trial->depth;
    demand = (Demand){held.value | demand.value, held.mask | demand.mask};
    inverter->revising |= held.mask != 0;
    bool done = trial_hold(trial, id, demand) && require_operation(inverter, id, demand);
    inverter->revising = revising;
    if (!done)
        trial_undo(trial, mark);
    return done;
}

static bool require(Inverter *inverter, TermId id, Demand demand) {
    const Term *term = term_at(inverter, id);
    demand.value &= demand.mask;
    if (!term->support)
        return (term->logged & demand.mask) == demand.value;
    if (demand.value & ~term->possible || demand.value > term->most)
        return false;
    demand.mask &= term->possible;
    if (!demand.mask)
        return true;
    if (--inverter->steps < 0 || (inverter->trial->fuel -= STEP_FUEL) <= 0)
        return false;
    if (term->op == MIRAGE_OP_RANGE)
        return has(inverter->trial, id, demand);
    if (term_is_leaf(term))
        return trial_set(inverter->trial, id, demand, inverter->revising);
    return term->plain ? require_operation(inverter, id, demand)
                       : require_also(inverter, id, demand);
}

static bool require_condition(Inverter *inverter, const Condition *condition) {
    Trial *trial = inverter->trial;
    unsigned side = first_side(inverter, condition->sides[0], condition->sides[1]);
    size_t mark = trial->depth;
    if (condition->difference) {
        if (require(inverter, condition->difference, (Demand){0, UINT64_MAX}) &&
            condition_gap(trial, condition).met)
            return true;
        trial_undo(trial, mark);
        return false;
    }
    for (unsigned turn = 0; turn < 2; turn++, side ^= 1) {
        uint64_t targets[CONDITION_MAX_TARGETS];
        size_t count = condition_targets(trial, condition, side, inverter->choices.rng, targets);
        for (size_t i = 0; i < count; i++) {
            Demand demand = {targets[i], bits_mask(condition->bits)};
            if (require(inverter, condition->sides[side], demand) &&
                condition_gap(trial, condition).met)
                return true;
            trial_undo(trial, mark);
        }
    }
    return false;
}

static Inverter inverter_for(Trial *trial, TermId top, Choices choices) {
    return (Inverter){trial, choices, BASE_STEPS + (int64_t)STEPS_PER_TERM * top, false};
}

bool invert_term(Trial *trial, TermId id, Demand demand, Choices choices) {
    Inverter inverter = inverter_for(trial, id, choices);
    return require(&inverter, id, demand);
}

bool invert_condition(Trial *trial, const Condition *condition, Choices choices) {
    Inverter inverter = inverter_for(trial, MAX(condition->sides[0], condition->sides[1]), choices);
    return require_condition(&inverter, condition);
}
