/* Tells how far a site's operands are from taking an outcome. */
#ifndef MIRAGE_SURVEY_OPERAND_GAP_H
#define MIRAGE_SURVEY_OPERAND_GAP_H

#include "taintlog/operand_values.h"

/* Only those of one site can be compared. */
typedef struct OperandGap {
    unsigned bytes; /* that must change, where the operands must be equal */
    double distance;
} OperandGap;

static inline bool operand_gap_is_less(OperandGap a, OperandGap b) {
    return a.bytes != b.bytes ? a.bytes < b.bytes : a.distance < b.distance;
}

OperandGap operand_gap_measure(const Site *site, const OperandValues *values, uint32_t outcome);

/* The relations (MIRAGE_EQUAL and so on) that take an outcome of an integer or float site. */
unsigned operand_gap_relations(const Site *site, uint32_t outcome);

/* One operand of a site that compares no memory: its bits, and the number that they stand for. */
uint64_t operand_gap_bits(const OperandValues *values, unsigned side);
long double operand_gap_number(const Site *site, uint64_t bits);

#endif
