/* One operation of a formula: what it computes, and what is known of its result beforehand. */
#ifndef MIRAGE_TAINTLOG_TERM_H
#define MIRAGE_TAINTLOG_TERM_H

#include "abi/sites.h"
#include "abi/taint.h"
#include "taintlog/bits.h"

/* An index among a formula's terms. Term 0 is the constant 0, and stands for a missing operand. */
typedef uint16_t TermId;

/* Operations beyond those of MirageOp. A single byte is a MIRAGE_OP_INPUT. */
enum {
    TERM_CONSTANT = MIRAGE_OP_COUNT,
    TERM_LENGTH
};

/* A set of offsets, each folded to one bit, and the input's length. Sets that do not meet are
 * independent; those that do may be. */
typedef uint64_t Support;

#define SUPPORT_LENGTH (UINT64_C(1) << 63)

typedef struct Term {
    uint64_t logged;   /* its value for the log's input */
    uint64_t possible; /* the bits that can be set in it */
    uint64_t most;     /* a bound on it, read without sign */
    Support support;   /* empty for a constant */
    const uint8_t *table;
    uint32_t first, last; /* bounds on the offsets behind it; first > last if there are none */
    TermId left, right;
    uint8_t op, bits, detail;
    bool plain;   /* each bit is fixed, or a copy of one from the input, a number or the length */
    bool guessed; /* a number or table that only looked like one: the log has other arithmetic */
} Term;

static inline Support support_of(uint32_t first, uint32_t last) {
    if (first > last)
        return 0;
    return last - first >= 62 ? ~SUPPORT_LENGTH
                              : bits_rotate(bits_mask(last - first + 1), first, 63);
}

/* Whether some part of the input may decide both. */
static inline bool terms_overlap(const Term *a, const Term *b) {
    Support shared = a->support & b->support;
    return shared & SUPPORT_LENGTH || (shared && a->first <= b->last && b->first <= a->last);
}

static inline bool term_is_binary(const Term *term) {
    return term->op <= MIRAGE_OP_OPAQUE;
}

static inline bool term_is_leaf(const Term *term) {
    return term->op >= MIRAGE_OP_INPUT;
}

/* Whether the term only moves, copies and drops the bits of its left operand. */
static inline bool term_moves_bits(const Term *term, const Term *right) {
    if (term->op >= MIRAGE_OP_SHL && term->op <= MIRAGE_OP_ROTL)
        return !right->support;
    return term->op == MIRAGE_OP_EXTRACT || term->op == MIRAGE_OP_BSWAP ||
           term->op == MIRAGE_OP_SEXT;
}

/* For such a term, or a shift by `count`: the bits of the operand that end up in any of `bits`. */
uint64_t term_source_bits(const Term *term, uint64_t count, uint64_t bits);

/* An entry of a table term. A word can be read at any of them. */
static inline uint64_t term_entry(const Term *term, uint64_t index) {
    uint64_t word;
    memcpy(&word, term->table + index * (term->bits / 8U), sizeof word);
    return word & bits_mask(term->bits);
}

/* Which of MIRAGE_EQUAL, MIRAGE_GREATER, MIRAGE_LESS and MIRAGE_UNORDERED holds. */
static inline unsigned relation_between(uint64_t left, uint64_t right, unsigned bits, Order order) {
    if (order == ORDER_REAL) {
        double a = bits_to_real(left, bits), b = bits_to_real(right, bits);
        if (a == b)
            return MIRAGE_EQUAL;
        return a < b ? MIRAGE_LESS : a > b ? MIRAGE_GREATER : MIRAGE_UNORDERED;
    }
    uint64_t a = bits_rank(left, bits, order), b = bits_rank(right, bits, order);
    return a == b ? MIRAGE_EQUAL : a < b ? MIRAGE_LESS : MIRAGE_GREATER;
}

static inline Order predicate_order(unsigned predicate) {
    return predicate & MIRAGE_SIGNED ? ORDER_SIGNED : ORDER_UNSIGNED;
}

/* The result of a term that is no leaf, given its operands' values. Clears `*defined` where the
 * program would trap, or where the log does not say what it would compute. */
uint64_t term_apply(const Term *term, uint64_t left, uint64_t right, bool *defined);

/* Works out `possible`, `most`, `support`, `first`, `last` and `plain` from the operands', and
 * turns a sum of values without a common bit into the OR that it is. */
void term_derive(Term *term, const Term *left, const Term *right);

/* The bits of one operand (0 is the left) that can affect the `demanded` bits of the term. */
uint64_t term_demand(const Term *term, const Term *left, const Term *right, unsigned side,
                     uint64_t demanded);

#endif
