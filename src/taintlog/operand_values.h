/* Copies the operands of a compare out of a log, to compare them between runs. */
#ifndef MIRAGE_TAINTLOG_OPERAND_VALUES_H
#define MIRAGE_TAINTLOG_OPERAND_VALUES_H

#include "taintlog/compares.h"

/* The operands of one compare in one run. Those of a memory site are their first bytes. */
typedef struct OperandValues {
    uint8_t bytes[2][MIRAGE_MAX_OPERAND];
    uint8_t size[2];
    uint32_t outcome;
} OperandValues;

void operand_values_take(OperandValues *values, const TaintLog *log, const MirageCompare *compare,
                         const Site *site);
/* Takes one evaluation of a site from a checked log. Returns false if it is not there. */
bool operand_values_find(const TaintLog *log, const Program *program, uint32_t site,
                         uint32_t occurrence, OperandValues *values);
/* The sides (SIDE_LEFT, SIDE_RIGHT) in which two sets of values differ. */
unsigned operand_values_sides_changed(const OperandValues *a, const OperandValues *b);

#endif
