#include "taintlog/formula.h"

#include "base/rng.h"

/* Past this depth a chain's start becomes a range, so that its last links still fit. */
#define MAX_DEPTH 160U
/* Each node on the way down may still add itself and an operand when the room has run out. */
#define RESERVE (2 * MAX_DEPTH + 8)

/* Labels are their own keys, and have 32 bits. */
#define SHAPE_KEY (UINT64_C(1) << 63)

static FormulaSlot *slot_of(Formula *formula, uint64_t key) {
    size_t index = key & SHAPE_KEY ? key : key * 5;
    for (;; index++) {
        FormulaSlot *slot = &formula->slots[index % FORMULA_SLOTS];
        if (slot->generation != formula->generation || slot->key == key)
            return slot;
    }
}

static TermId remember(Formula *formula, FormulaSlot *slot, uint64_t key, TermId term) {
    if (formula->keys < FORMULA_SLOTS / 2) {
        *slot = (FormulaSlot){key, formula->generation, term};
        formula->keys++;
    }
    return term;
}

static uint64_t shape_of(const Term *term) {
    uint64_t links = term->op | (uint64_t)term->bits << 8 | (uint64_t)term->detail << 16 |
                     (uint64_t)term->left << 24 | (uint64_t)term->right << 40;
    uint64_t place = ((uint64_t)term->first << 32 | term->last) + (uintptr_t)term->table;
    return rng_mix(rng_mix(links + place * 0x9e3779b97f4a7c15U) + term->logged) | SHAPE_KEY;
}

static TermId append(Formula *formula, const Term *term) {
    if (formula->count == FORMULA_MAX_TERMS)
        return 0;
    formula->terms[formula->count] = *term;
    return (TermId)formula->count++;
}

/* Two shapes with one hash cost a wrong patch at worst: the term found is earlier all the same. */
static TermId intern(Formula *formula, const Term *term) {
    uint64_t key = shape_of(term);
    FormulaSlot *slot = slot_of(formula, key);
    if (slot->generation == formula->generation)
        return slot->term;
    return remember(formula, slot, key, append(formula, term));
}

static Term constant_term(uint64_t value) {
    return (Term){.op = TERM_CONSTANT,
                  .bits = 64,
                  .logged = value,
                  .possible = value,
                  .most = value,
                  .first = UINT32_MAX,
                  .plain = true};
}

TermId formula_constant(Formula *formula, uint64_t value) {
    Term term = constant_term(value);
    return value ? intern(formula, &term) : 0;
}

void formula_begin(Formula *formula, const TaintLog *log) {
    if (++formula->generation == 0) {
        memset(formula->slots, 0, sizeof formula->slots);
        formula->generation = 1;
    }
    formula->log = log;
    formula->keys = 0;
    formula->other_paths = false;
    formula->terms[0] = constant_term(0);
    formula->count = 1;
}

bool formula_has_room(const Formula *formula) {
    return formula->count + 2 * RESERVE < FORMULA_MAX_TERMS;
}

static Term leaf_term(uint8_t op, unsigned bits, uint32_t first, uint32_t last, uint64_t value) {
    return (Term){.op = op,
                  .bits = (uint8_t)bits,
                  .logged = value & bits_mask(bits),
                  .possible = bits_mask(bits),
                  .most = bits_mask(bits),
                  .support = support_of(first, last),
                  .first = first,
                  .last = last,
                  .plain = op != MIRAGE_OP_RANGE};
}

static bool in_input(const Formula *formula, uint32_t first, uint32_t last) {
    return first <= last && last < formula->log->input.size;
}

TermId formula_range(Formula *formula, uint32_t first, uint32_t last, uint64_t value) {
    if (!in_input(formula, first, last))
        return formula_constant(formula, value);
    Term term = leaf_term(MIRAGE_OP_RANGE, 64, first, last, value);
    return intern(formula, &term);
}

static TermId add_bytes(Formula *formula, uint32_t first, uint32_t last) {
    uint64_t value = 0;
    for (uint32_t offset = last + 1; offset-- > first;)
        value = value << 8 | formula->log->input.data[offset];
    Term term = leaf_term(MIRAGE_OP_INPUT, 8 * (last - first + 1), first, last, value);
    return intern(formula, &term);
}

static TermId add_length(Formula *formula) {
    Term term = leaf_term(TERM_LENGTH, bits_width(MIRAGE_MAX_INPUT), UINT32_MAX, 0,
                          formula->log->input.size);
    term.support = SUPPORT_LENGTH;
    term.most = MIRAGE_MAX_INPUT;
    return intern(formula, &term);
}

TermId formula_xor(Formula *formula, TermId left, TermId right, unsigned bits) {
    const Term *a = &formula->terms[left], *b = &formula->terms[right];
    Term term = {.op = MIRAGE_OP_XOR,
                 .bits = (uint8_t)bits,
                 .logged = (a->logged ^ b->logged) & bits_mask(bits),
                 .left = left,
                 .right = right};
    term_derive(&term, a, b);
    return intern(formula, &term);
}

/* A term that the program's value contradicts is an unknown function of what it was made from. */
static TermId checked(Formula *formula, TermId id, uint64_t value) {
    if (formula->terms[id].logged == value)
        return id;
    if (!formula->terms[id].support)
        return formula_constant(formula, value);
    Term term = {.op = MIRAGE_OP_OPAQUE, .bits = 64, .logged = value, .left = id};
    term_derive(&term, &formula->terms[id], &formula->terms[0]);
    return intern(formula, &term);
}

static TermId add_leaf(Formula *formula, const MirageNode *node) {
    if (!in_input(formula, node->first, node->last))
        return formula_constant(formula, node->value);
    if (node->op == MIRAGE_OP_INPUT && node->last - node->first < 8)
        return checked(formula, add_bytes(formula, node->first, node->last), node->value);
    if (node->op != MIRAGE_OP_NUMBER || node->detail == 1 || node->detail > 36)
        return formula_range(formula, node->first, node->last, node->value);
    Term term = leaf_term(MIRAGE_OP_NUMBER, node->bits, node->first, node->last, node->value);
    term.detail = node->detail;
    return intern(formula, &term);
}

static const uint8_t *table_of(const TaintLog *log, const MirageNode *node) {
    size_t size = (size_t)MIRAGE_TABLE_ENTRIES * (node->bits / 8U);
    bool fits = size && size <= log->arena.size && node->constant <= log->arena.size - size;
    return fits ? log->arena.data + node->constant : NULL;
}

static TermId add_label(Formula *formula, MirageLabel label, uint64_t otherwise, unsigned depth);

static TermId add_operation(Formula *formula, const MirageNode *node, unsigned depth) {
    Term term = {.op = node->op, .bits = node->bits, .detail = node->detail, .logged = node->value};
    term.left = add_label(formula, node->left, node->constant, depth + 1);
    if (term_is_binary(&term))
        term.right = add_label(formula, node->right, node->constant, depth + 1);
    const Term *left = &formula->terms[term.left], *right = &formula->terms[term.right];
    if (!(left->support | right->support))
        return formula_constant(formula, node->value);
    if (term.op == MIRAGE_OP_TABLE)
        term.table = table_of(formula->log, node);
    bool defined = term.op != MIRAGE_OP_TABLE || term.table;
    if (!defined || term_apply(&term, left->logged, right->logged, &defined) != node->value ||
        !defined) {
        term.op = MIRAGE_OP_OPAQUE;
        term.bits = (uint8_t)MAX(term.bits, bits_width(node->value));
    }
    term_derive(&term, left, right);
    return intern(formula, &term);
}

static TermId add_label(Formula *formula, MirageLabel label, uint64_t otherwise, unsigned depth) {
    if (label && label <= formula->log->input.size)
        return add_bytes(formula, label - 1, label - 1);
    if (label == MIRAGE_LABEL_LENGTH)
        return add_length(formula);
    const MirageNode *node = log_node(formula->log, label);
    if (!node)
        return formula_constant(formula, otherwise);
    if (node->op >= MIRAGE_OP_INPUT)
        return add_leaf(formula, node);
    const FormulaSlot *slot = slot_of(formula, label);
    if (slot->generation == formula->generation)
        return slot->term;
    if (!formula->room || depth >= MAX_DEPTH || formula->count + RESERVE >= FORMULA_MAX_TERMS)
        return formula_range(formula, node->first, node->last, node->value);
    formula->room--;
    TermId term = add_operation(formula, node, depth);
    return remember(formula, slot_of(formula, label), label, term);
}

TermId formula_add(Formula *formula, MirageLabel label, uint64_t value, uint32_t limit) {
    formula->room = limit;
    return checked(formula, add_label(formula, label, value, 0), value);
}
