/* Says in words what a site needs, and what it got. All text is printable. */
#ifndef MIRAGE_REPORT_COVERAGE_OPERANDS_H
#define MIRAGE_REPORT_COVERAGE_OPERANDS_H

#include "survey/operand_gap.h"

/* A number as its type and size suggest, or bytes as a C string. */
void operand_add(const Site *site, const OperandValues *values, unsigned side, Buffer *text);
void operand_add_number(const Site *site, uint64_t bits, Buffer *text);

/* How the left operand must stand to the right for an outcome: "==", "<=", "contains", ... */
const char *operand_relation(const Site *site, uint32_t outcome);

/* "bytes 4-7, 12 and the length". */
void operand_add_origins(const Origins *origins, Buffer *text);

#endif
