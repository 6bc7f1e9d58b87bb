#include "survey/operand_gap.h"

#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

unsigned operand_gap_relations(const Site *site, uint32_t outcome) {
    unsigned all = MIRAGE_EQUAL | MIRAGE_GREATER | MIRAGE_LESS |
                   (site->kind == MIRAGE_SITE_FLOAT ? MIRAGE_UNORDERED : 0);
    return all & (outcome ? site->predicate : ~(unsigned)site->predicate);
}

uint64_t operand_gap_bits(const OperandValues *values, unsigned side) {
    return number_read(values->bytes[side], sizeof(uint64_t), false);
}

long double operand_gap_number(const Site *site, uint64_t bits) {
    if (site->kind == MIRAGE_SITE_FLOAT) {
        union {
            uint64_t bits;
            float narrow;
            double wide;
        } real = {bits};
        return site->bits == 32 ? real.narrow : real.wide;
    }
    unsigned spare = 64U - site->bits;
    if (site->predicate & MIRAGE_SIGNED)
        return (long double)((int64_t)(bits << spare) >> spare);
    return (long double)bits;
}

static OperandGap number_gap(const Site *site, uint64_t left, uint64_t right, bool equal) {
    long double distance = fabsl(operand_gap_number(site, left) - operand_gap_number(site, right));
    OperandGap gap = {.distance = isnan(distance) ? INFINITY : (double)distance};
    for (uint64_t rest = equal ? left ^ right : 0; rest; rest >>= 8)
        gap.bytes += (rest & 0xff) != 0;
    return gap;
}

/* How the right operand fits the left from `start` on. Of two as close, the longer prefix wins. */
static OperandGap memory_gap(const Site *site, const OperandValues *values, size_t start) {
    OperandGap gap = {.bytes = MIRAGE_MAX_OPERAND};
    bool unbroken = true;
    for (size_t i = 0; start + i < values->size[0] && i < values->size[1]; i++) {
        int left = values->bytes[0][start + i], right = values->bytes[1][i];
        bool same =
            site->predicate & MIRAGE_FOLD_CASE ? tolower(left) == tolower(right) : left == right;
        unbroken &= same;
        gap.bytes -= same;
        gap.distance -= unbroken;
    }
    return gap;
}

OperandGap operand_gap_measure(const Site *site, const OperandValues *values, uint32_t outcome) {
    if (site->kind == MIRAGE_SITE_MEMORY) {
        OperandGap best = memory_gap(site, values, 0);
        for (size_t start = 1; site->predicate & MIRAGE_SEARCH && start < values->size[0]; start++)
            if (operand_gap_is_less(memory_gap(site, values, start), best))
                best = memory_gap(site, values, start);
        return best;
    }
    uint64_t left = operand_gap_bits(values, 0);
    if (site->kind == MIRAGE_SITE_SWITCH)
        return outcome ? number_gap(site, left, site->constants[outcome - 1], true)
                       : (OperandGap){UINT8_MAX, 0};
    return number_gap(site, left, operand_gap_bits(values, 1),
                      site->kind == MIRAGE_SITE_INTEGER &&
                          operand_gap_relations(site, outcome) == MIRAGE_EQUAL);
}
