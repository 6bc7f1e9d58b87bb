#include "solve/expr/preimage.h"

#include <math.h>

/* Collects the candidates that do give the result, so that a rule need only come close. */
typedef struct Found {
    const Equation *equation;
    Rng *rng;
    unsigned bits;
    Demand *demands;
    size_t count;
} Found;

static void propose_bits(Found *found, uint64_t value, uint64_t mask) {
    const Equation *equation = found->equation;
    bool defined = true;
    value &= mask;
    uint64_t result = equation->side ? term_apply(equation->term, equation->other, value, &defined)
                                     : term_apply(equation->term, value, equation->other, &defined);
    if (!defined || (result ^ equation->result) & equation->mask || value > equation->most ||
        found->count == MAX_PREIMAGES)
        return;
    for (size_t i = 0; i < found->count; i++)
        if (found->demands[i].value == value && found->demands[i].mask == mask)
            return;
    found->demands[found->count++] = (Demand){value, mask};
}

static void propose(Found *found, uint64_t value) {
    propose_bits(found, value, bits_mask(found->bits));
}

static void undo_multiplication(Found *found, uint64_t result, uint64_t factor) {
    const Equation *equation = found->equation;
    unsigned zeros = bits_lowest(factor), width = bits_width(equation->mask);
    uint64_t sign = bits_sign(found->bits), size = bits_magnitude(factor, found->bits);
    if (!factor || !size || zeros >= width)
        return;
    uint64_t quotient = bits_magnitude(result, found->bits) / size;
    uint64_t least = result & equation->mask;
    if (width == found->bits && !found->rng) { /* without overflow, which a program may check */
        propose(found, (result ^ factor) & sign ? -quotient : quotient);
        propose(found, result / factor);
    }
    uint64_t inverse = bits_inverse(factor >> zeros);
    propose_bits(found, (result >> zeros) * inverse, bits_mask(width - zeros));
    propose(found, least / factor + (least % factor != 0)); /* only the high bits matter */
}

/* For a division or remainder, with the signs taken off. */
typedef struct Division {
    uint64_t result, other, current, most;
    bool negative; /* the operand sought must be */
} Division;

static Division without_signs(const Found *found) {
    const Equation *equation = found->equation;
    Division division = {equation->result, equation->other, equation->current, equation->most,
                         false};
    uint8_t op = equation->term->op;
    if (op == MIRAGE_OP_UDIV || op == MIRAGE_OP_UREM)
        return division;
    uint64_t sign = bits_sign(found->bits);
    division.negative = (equation->result ^ (op == MIRAGE_OP_SDIV ? equation->other : 0)) & sign;
    division.result = bits_magnitude(division.result, found->bits);
    division.other = bits_magnitude(division.other, found->bits);
    division.current = bits_magnitude(division.current, found->bits);
    division.most = MIN(division.most, sign - 1);
    return division;
}

static void propose_signed(Found *found, const Division *division, uint64_t size) {
    propose(found, division->negative ? -size : size);
}

static void undo_division(Found *found) {
    Division d = without_signs(found);
    if (found->equation->side) {
        propose_signed(found, &d, d.result ? d.other / d.result : d.other + 1);
    } else if (d.other) {
        uint64_t least = d.result * d.other;
        if (found->rng)
            propose_signed(found, &d, least + rng_below(found->rng, d.other));
        propose_signed(found, &d, least + d.current % d.other);
        propose_signed(found, &d, least);
    }
}

static void undo_remainder(Found *found) {
    Division d = without_signs(found);
    if (found->equation->side) {
        propose(found, d.other > d.result ? d.other - d.result : d.other + 1);
    } else if (d.other) {
        uint64_t near = d.current - d.current % d.other + d.result;
        if (found->rng) {
            unsigned width = 1 + (unsigned)rng_below(found->rng, bits_width(d.most / d.other));
            uint64_t leap = (rng_next(found->rng) & bits_mask(width)) * d.other;
            propose_signed(found, &d, rng_one_in(found->rng, 2) ? near + leap : near - leap);
        }
        propose_signed(found, &d, near);
        propose_signed(found, &d, near - d.other);
        propose_signed(found, &d, near + d.other);
        propose_signed(found, &d, d.result);
    }
}

/* Rounding may have put the exact operand a place or two away. */
static void propose_near(Found *found, double real, unsigned bits) {
    static const int places[] = {0, 1, -1, 2, -2};
    uint64_t value = bits_from_real(real, bits);
    for (size_t i = 0; i < COUNT_OF(places) && found->count == 0; i++)
        propose_bits(found, value + (uint64_t)places[i], bits_mask(bits));
}

static void undo_real(Found *found) {
    const Equation *equation = found->equation;
    double result = bits_to_real(equation->result, found->bits);
    double other = bits_to_real(equation->other, found->bits), operand;
    if (equation->term->op == MIRAGE_OP_FADD)
        operand = result - other;
    else if (equation->term->op == MIRAGE_OP_FSUB)
        operand = equation->side ? other - result : result + other;
    else if (equation->term->op == MIRAGE_OP_FMUL)
        operand = result / other;
    else
        operand = equation->side ? other / result : result * other;
    propose_near(found, operand, found->bits);
}

static void undo_conversion(Found *found) {
    const Equation *equation = found->equation;
    unsigned from = equation->term->detail;
    double real = bits_to_real(equation->result, found->bits);
    if (equation->term->op == MIRAGE_OP_FLOAT_FLOAT) {
        propose_near(found, real, from);
    } else if (equation->term->op == MIRAGE_OP_FLOAT_INTEGER) {
        double whole = (double)bits_signed(equation->result, found->bits);
        propose_bits(found, bits_from_real(whole, from), bits_mask(from));
        propose_bits(found, bits_from_real(whole + copysign(0.5, whole), from), bits_mask(from));
        propose_near(found, (double)equation->result, from);
    } else {
        propose_bits(found, bits_truncate(real), bits_mask(from));
    }
}

static void undo_shift_count(Found *found) {
    uint64_t first = found->rng ? rng_below(found->rng, found->bits) : 0;
    for (uint64_t i = 0; i < found->bits && found->count < MAX_PREIMAGES; i++)
        propose(found, (first + i) % found->bits);
}

size_t preimage_find(const Equation *equation, Rng *rng, Demand *demands) {
    Found found = {.equation = equation, .rng = rng, .bits = equation->term->bits};
    uint64_t result = equation->result, other = equation->other;
    uint64_t low = bits_smear(equation->mask), lowest = result & equation->mask;
    found.demands = demands;
    switch (equation->term->op) {
    case MIRAGE_OP_ADD:
        propose_bits(&found, result - other, low);
        propose_bits(&found, lowest - other, low);
        break;
    case MIRAGE_OP_SUB:
        propose_bits(&found, equation->side ? other - result : result + other, low);
        propose_bits(&found, equation->side ? other - lowest : lowest + other, low);
        break;
    case MIRAGE_OP_XOR:
        propose_bits(&found, result ^ other, equation->mask);
        break;
    case MIRAGE_OP_MUL:
        undo_multiplication(&found, result, other);
        break;
    case MIRAGE_OP_UDIV:
    case MIRAGE_OP_SDIV:
        undo_division(&found);
        break;
    case MIRAGE_OP_UREM:
    case MIRAGE_OP_SREM:
        undo_remainder(&found);
        break;
    case MIRAGE_OP_SHL ... MIRAGE_OP_ROTL:
        undo_shift_count(&found);
        break;
    case MIRAGE_OP_UMIN ... MIRAGE_OP_SMAX:
        propose(&found, result);
        break;
    case MIRAGE_OP_ABS:
        if (rng && rng_one_in(rng, 2))
            propose(&found, -result);
        propose(&found, result);
        propose(&found, -result);
        break;
    case MIRAGE_OP_FADD ... MIRAGE_OP_FDIV:
        undo_real(&found);
        break;
    case MIRAGE_OP_SIGNED_FLOAT ... MIRAGE_OP_FLOAT_FLOAT:
        undo_conversion(&found);
        break;
    default:
        break;
    }
    return found.count;
}
