#include "solve/methods/field.h"

#include "solve/methods/invert.h"

/* How a term is used by those above it. */
enum {
    USED = 1,
    USED_AS_REAL = 2,
    USED_WITH_SIGN = 4
};

static bool takes_reals(const Term *term) {
    return (term->op >= MIRAGE_OP_FADD && term->op <= MIRAGE_OP_FDIV) ||
           term->op == MIRAGE_OP_FLOAT_INTEGER || term->op == MIRAGE_OP_FLOAT_FLOAT;
}

static uint8_t use_of_operands(const Term *term, uint8_t use) {
    if (takes_reals(term))
        return USED | USED_AS_REAL;
    if (term->op == MIRAGE_OP_SEXT || term->op == MIRAGE_OP_SIGNED_FLOAT)
        return USED | USED_WITH_SIGN;
    return term->bits >= 32 ? use & ~USED_AS_REAL : USED;
}

/* Whether a plain term only dresses up its operand, which is the better variable. */
static bool is_wrapper(const Trial *trial, const Term *term, const uint8_t *uses) {
    if (term_is_leaf(term))
        return false;
    return term->op == MIRAGE_OP_SEXT || term->op == MIRAGE_OP_SHL ||
           (uses[term->left] && !trial_term(trial, term->right)->support);
}

static Field field_of(const Trial *trial, TermId id, uint8_t use) {
    const Term *term = trial_term(trial, id);
    Field field = {.term = id, .shift = (uint8_t)bits_lowest(term->possible)};
    field.bits = (uint8_t)(bits_width(term->possible) - field.shift);
    bool number = term->op == MIRAGE_OP_NUMBER;
    if ((use & USED_AS_REAL || (number && !term->detail)) && (field.bits == 32 || field.bits == 64))
        field.order = ORDER_REAL;
    else if (number || field.bits >= 32 || (use & USED_WITH_SIGN && field.bits == term->bits))
        field.order = ORDER_SIGNED;
    return field;
}

static bool comes_before(const Trial *trial, const Field *a, const Field *b) {
    if (a->bits != b->bits)
        return a->bits > b->bits;
    return trial_term(trial, a->term)->last > trial_term(trial, b->term)->last;
}

static void insert(Fields *fields, const Trial *trial, size_t from, Field field) {
    for (size_t i = 0; i < from; i++)
        if (fields->items[i].term == field.term)
            return;
    size_t place = fields->count++;
    for (; place > from && comes_before(trial, &field, &fields->items[place - 1]); place--)
        fields->items[place] = fields->items[place - 1];
    fields->items[place] = field;
}

void fields_add(Fields *fields, Trial *trial, const Condition *condition) {
    uint8_t uses[FORMULA_MAX_TERMS];
    TermId top = MAX(condition->sides[0], condition->sides[1]);
    size_t from = fields->count;
    memset(uses, 0, top + 1U);
    uses[condition->sides[0]] = uses[condition->sides[1]] =
        condition->order == ORDER_REAL ? USED | USED_AS_REAL : USED;
    for (TermId id = top; id > 0; id--) {
        const Term *term = trial_term(trial, id);
        if (uses[id] && !term->plain && !term_is_leaf(term) && term->op != MIRAGE_OP_OPAQUE) {
            uses[term->left] |= use_of_operands(term, uses[id]);
            uses[term->right] |= use_of_operands(term, uses[id]);
        }
    }
    for (TermId id = top; id > 0 && fields->count < MAX_FIELDS; id--) {
        const Term *term = trial_term(trial, id);
        if (!uses[id] || !term->plain || !term->support || !term->possible)
            continue;
        if (is_wrapper(trial, term, uses))
            uses[term->left] |= use_of_operands(term, uses[id]);
        else
            insert(fields, trial, from, field_of(trial, id, uses[id]));
    }
    trial->fuel -= top;
}

uint64_t field_value(Trial *trial, const Field *field) {
    return trial_value(trial, field->term) >> field->shift;
}

bool field_set(Trial *trial, const Field *field, uint64_t value) {
    Demand demand = {value << field->shift, trial_term(trial, field->term)->possible};
    return invert_term(trial, field->term, demand, (Choices){0});
}

ValueSearch field_search(Trial *trial, const Field *field) {
    return (ValueSearch){.fuel = &trial->fuel,
                         .start = field_value(trial, field),
                         .bits = field->bits,
                         .order = field->order};
}
