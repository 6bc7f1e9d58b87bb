#include "taintlog/term.h"

#include "base/memory.h"

static uint64_t divide(const Term *term, uint64_t left, uint64_t right, bool *defined) {
    if (right == 0) {
        *defined = false;
        return 0;
    }
    if (term->op == MIRAGE_OP_UDIV)
        return left / right;
    if (term->op == MIRAGE_OP_UREM)
        return left % right;
    uint64_t sign = bits_sign(term->bits);
    uint64_t a = bits_magnitude(left, term->bits), b = bits_magnitude(right, term->bits);
    if (term->op == MIRAGE_OP_SDIV)
        return (left ^ right) & sign ? -(a / b) : a / b;
    return left & sign ? -(a % b) : a % b;
}

/* A double has room enough that rounding its result again gives what a float's would be. */
static uint64_t apply_real(const Term *term, uint64_t left, uint64_t right) {
    double a = bits_to_real(left, term->bits), b = bits_to_real(right, term->bits);
    switch (term->op) {
    case MIRAGE_OP_FADD:
        return bits_from_real(a + b, term->bits);
    case MIRAGE_OP_FSUB:
        return bits_from_real(a - b, term->bits);
    case MIRAGE_OP_FMUL:
        return bits_from_real(a * b, term->bits);
    default:
        return bits_from_real(a / b, term->bits);
    }
}

static uint64_t convert(const Term *term, uint64_t operand) {
    int64_t with_sign = bits_signed(operand, term->detail);
    uint64_t without = operand & bits_mask(term->detail);
    bool narrow = term->bits == 32;
    switch (term->op) {
    case MIRAGE_OP_SIGNED_FLOAT:
        return bits_from_real(narrow ? (float)with_sign : (double)with_sign, term->bits);
    case MIRAGE_OP_UNSIGNED_FLOAT:
        return bits_from_real(narrow ? (float)without : (double)without, term->bits);
    case MIRAGE_OP_FLOAT_INTEGER:
        return bits_truncate(bits_to_real(operand, term->detail));
    default:
        return bits_from_real(bits_to_real(operand, term->detail), term->bits);
    }
}

static bool signed_less(const Term *term, uint64_t left, uint64_t right) {
    return bits_signed(left, term->bits) < bits_signed(right, term->bits);
}

static uint64_t apply_unmasked(const Term *term, uint64_t left, uint64_t right, bool *defined) {
    uint64_t a = left & bits_mask(term->bits), b = right & bits_mask(term->bits);
    switch (term->op) {
    case MIRAGE_OP_ADD:
        return a + b;
    case MIRAGE_OP_SUB:
        return a - b;
    case MIRAGE_OP_MUL:
        return a * b;
    case MIRAGE_OP_UDIV ... MIRAGE_OP_SREM:
        return divide(term, a, b, defined);
    case MIRAGE_OP_SHL:
        *defined &= b < term->bits;
        return bits_left(a, b);
    case MIRAGE_OP_LSHR:
        *defined &= b < term->bits;
        return bits_right(a, b);
    case MIRAGE_OP_ASHR:
        *defined &= b < term->bits;
        return (uint64_t)(bits_signed(a, term->bits) >> MIN(b, 63));
    case MIRAGE_OP_ROTL:
        return bits_rotate(a, b, term->bits);
    case MIRAGE_OP_AND:
        return a & b;
    case MIRAGE_OP_OR:
        return a | b;
    case MIRAGE_OP_XOR:
        return a ^ b;
    case MIRAGE_OP_UMIN:
        return MIN(a, b);
    case MIRAGE_OP_UMAX:
        return MAX(a, b);
    case MIRAGE_OP_SMIN:
        return signed_less(term, a, b) ? a : b;
    case MIRAGE_OP_SMAX:
        return signed_less(term, a, b) ? b : a;
    case MIRAGE_OP_FADD ... MIRAGE_OP_FDIV:
        return apply_real(term, a, b);
    case MIRAGE_OP_COMPARE:
        return !!(relation_between(a, b, term->bits, predicate_order(term->detail)) & term->detail);
    case MIRAGE_OP_CONCAT:
        return a | bits_left(b, term->detail);
    case MIRAGE_OP_EXTRACT:
        return bits_right(left, term->detail);
    case MIRAGE_OP_BSWAP:
        return bits_swap(a, term->bits);
    case MIRAGE_OP_ABS:
        return bits_magnitude(a, term->bits);
    case MIRAGE_OP_SEXT:
        return (uint64_t)bits_signed(left, term->detail);
    case MIRAGE_OP_SIGNED_FLOAT ... MIRAGE_OP_FLOAT_FLOAT:
        return convert(term, left);
    case MIRAGE_OP_TABLE:
        *defined &= left < MIRAGE_TABLE_ENTRIES;
        return term_entry(term, left % MIRAGE_TABLE_ENTRIES);
    default:
        *defined = false;
        return term->logged;
    }
}

uint64_t term_apply(const Term *term, uint64_t left, uint64_t right, bool *defined) {
    return apply_unmasked(term, left, right, defined) & bits_mask(term->bits);
}

static uint64_t upper_bound(const Term *term, const Term *left, const Term *right) {
    uint64_t most = 0;
    bool divides = !right->support && right->most;
    bool positive = (left->most | right->most) < bits_sign(term->bits);
    switch (term->op) {
    case MIRAGE_OP_ADD:
        return __builtin_add_overflow(left->most, right->most, &most) ? UINT64_MAX : most;
    case MIRAGE_OP_MUL:
        return __builtin_mul_overflow(left->most, right->most, &most) ? UINT64_MAX : most;
    case MIRAGE_OP_UDIV:
    case MIRAGE_OP_SDIV:
        if (term->op == MIRAGE_OP_SDIV && !positive)
            return UINT64_MAX;
        return divides ? left->most / right->most : left->most;
    case MIRAGE_OP_UREM:
    case MIRAGE_OP_SREM:
        if (term->op == MIRAGE_OP_SREM && !positive)
            return UINT64_MAX;
        return MIN(left->most, right->most - 1);
    case MIRAGE_OP_LSHR:
        return left->most;
    case MIRAGE_OP_AND:
    case MIRAGE_OP_UMIN:
        return MIN(left->most, right->most);
    case MIRAGE_OP_UMAX ... MIRAGE_OP_SMAX:
        return MAX(left->most, right->most);
    default:
        return UINT64_MAX;
    }
}

static uint64_t possible_bits(const Term *term, const Term *left, const Term *right) {
    bool defined = true;
    if (term_moves_bits(term, right))
        return term_apply(term, left->possible, right->logged, &defined);
    switch (term->op) {
    case MIRAGE_OP_ADD:
    case MIRAGE_OP_SUB:
        return ~bits_mask(bits_lowest(left->possible | right->possible));
    case MIRAGE_OP_MUL:
        return ~bits_mask(bits_lowest(left->possible) + bits_lowest(right->possible));
    case MIRAGE_OP_AND:
    case MIRAGE_OP_CONCAT:
        return term_apply(term, left->possible, right->possible, &defined);
    case MIRAGE_OP_OR ... MIRAGE_OP_SMAX:
        return left->possible | right->possible;
    case MIRAGE_OP_COMPARE:
        return 1;
    default:
        return UINT64_MAX;
    }
}

static bool is_plain(const Term *term, const Term *left, const Term *right) {
    if (!left->plain || !right->plain)
        return false;
    if (term->op == MIRAGE_OP_AND)
        return !left->support || !right->support;
    if (term->op == MIRAGE_OP_OR)
        return !left->support || !right->support || !(left->possible & right->possible);
    return term->op == MIRAGE_OP_CONCAT || term_moves_bits(term, right);
}

void term_derive(Term *term, const Term *left, const Term *right) {
    bool adds = term->op == MIRAGE_OP_ADD || term->op == MIRAGE_OP_XOR;
    if (adds && !(left->possible & right->possible))
        term->op = MIRAGE_OP_OR;
    uint64_t most = MIN(upper_bound(term, left, right), bits_mask(term->bits));
    term->possible = possible_bits(term, left, right) & bits_smear(most);
    term->most = MIN(most, term->possible);
    term->support = left->support | right->support;
    term->first = MIN(left->first, right->first);
    term->last = MAX(left->last, right->last);
    term->plain = is_plain(term, left, right);
}

uint64_t term_source_bits(const Term *term, uint64_t count, uint64_t bits) {
    uint64_t all = bits_mask(term->bits);
    switch (term->op) {
    case MIRAGE_OP_SHL:
        return bits_right(bits, count);
    case MIRAGE_OP_LSHR:
        return bits_left(bits, count) & all;
    case MIRAGE_OP_ASHR:
        return (bits_left(bits, count) & all) |
               (bits & ~bits_right(all, count) ? bits_sign(term->bits) : 0);
    case MIRAGE_OP_ROTL:
        return bits_rotate(bits, term->bits - count % term->bits, term->bits);
    case MIRAGE_OP_EXTRACT:
        return bits_left(bits, term->detail);
    case MIRAGE_OP_BSWAP:
        return bits_swap(bits, term->bits);
    default:
        return (bits & bits_mask(term->detail)) |
               (bits & ~bits_mask(term->detail) ? bits_sign(term->detail) : 0);
    }
}

uint64_t term_demand(const Term *term, const Term *left, const Term *right, unsigned side,
                     uint64_t demanded) {
    const Term *other = side ? left : right;
    demanded &= term->possible;
    if (!demanded)
        return 0;
    if (term_moves_bits(term, right))
        return term_source_bits(term, right->logged, demanded);
    switch (term->op) {
    case MIRAGE_OP_ADD:
    case MIRAGE_OP_SUB:
        return bits_smear(demanded);
    case MIRAGE_OP_MUL:
        return bits_right(bits_smear(demanded), bits_lowest(other->possible));
    case MIRAGE_OP_AND:
        return demanded & other->possible;
    case MIRAGE_OP_OR:
        return other->support ? demanded : demanded & ~other->logged;
    case MIRAGE_OP_XOR:
        return demanded;
    case MIRAGE_OP_CONCAT:
        return side ? bits_right(demanded, term->detail) : demanded;
    default:
        return UINT64_MAX;
    }
}
