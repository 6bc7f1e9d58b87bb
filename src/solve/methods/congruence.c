#include "solve/methods/congruence.h"

static uint64_t multiply(uint64_t a, uint64_t b, uint64_t modulus) {
    return (uint64_t)((__uint128_t)a * b % modulus);
}

static uint64_t subtract(uint64_t a, uint64_t b, uint64_t modulus) {
    return a >= b ? a - b : a + (modulus - b);
}

/* Euclid's algorithm. Returns the greatest common divisor, which is `*multiple` times `value`. */
static uint64_t divisor_with(uint64_t value, uint64_t modulus, uint64_t *multiple) {
    uint64_t divisor = modulus, next_multiple = 1;
    for (*multiple = 0; value;) {
        uint64_t times = divisor / value, rest = divisor % value;
        uint64_t later = subtract(*multiple, multiply(times, next_multiple, modulus), modulus);
        divisor = value;
        value = rest;
        *multiple = next_multiple;
        next_multiple = later;
    }
    return divisor;
}

/* Moves one operation of `factor * term == *remainder` into the factor or the remainder. */
static bool peel(const Term *term, uint64_t constant, uint64_t modulus, uint64_t *factor,
                 uint64_t *remainder) {
    if (term->op == MIRAGE_OP_ADD || term->op == MIRAGE_OP_SUB) {
        bool lowers = (term->op == MIRAGE_OP_SUB) != !!(constant & bits_sign(term->bits));
        uint64_t part = multiply(*factor, bits_magnitude(constant, term->bits), modulus);
        *remainder = subtract(*remainder, lowers ? subtract(0, part, modulus) : part, modulus);
    } else if (term->op == MIRAGE_OP_MUL || term->op == MIRAGE_OP_SHL) {
        *factor = multiply(*factor, term->op == MIRAGE_OP_MUL ? constant : bits_left(1, constant),
                           modulus);
    } else {
        return false;
    }
    return true;
}

bool congruence_solve(const Formula *formula, TermId id, uint64_t modulus, uint64_t remainder,
                      Congruence *congruence) {
    if (remainder >= modulus || modulus < 2)
        return false;
    uint64_t factor = 1, multiple = 0;
    for (const Term *term = &formula->terms[id];; term = &formula->terms[id = term->left]) {
        const Term *right = &formula->terms[term->right];
        if (right->support || !peel(term, right->logged, modulus, &factor, &remainder))
            break;
    }
    uint64_t divisor = divisor_with(factor, modulus, &multiple), period = modulus / divisor;
    *congruence = (Congruence){id, multiply(multiple, remainder / divisor, period), period};
    return remainder % divisor == 0;
}

bool congruence_join(Congruence *congruence, const Congruence *other) {
    uint64_t multiple = 0, period = 0;
    uint64_t divisor = divisor_with(congruence->period % other->period, other->period, &multiple);
    uint64_t lack = subtract(other->value, congruence->value % other->period, other->period);
    if (congruence->variable != other->variable || lack % divisor ||
        __builtin_mul_overflow(congruence->period, other->period / divisor, &period))
        return false;
    uint64_t steps = multiply(multiple, lack / divisor, other->period / divisor);
    congruence->value += steps * congruence->period;
    congruence->period = period;
    return true;
}
