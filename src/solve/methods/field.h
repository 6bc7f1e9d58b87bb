/* The numbers that a condition reads from the input, as variables for a search. */
#ifndef MIRAGE_SOLVE_METHODS_FIELD_H
#define MIRAGE_SOLVE_METHODS_FIELD_H

#include "solve/problem/condition.h"

#define MAX_FIELDS 64U

/* The bits of a plain term that can vary, from the lowest to the highest. */
typedef struct Field {
    TermId term;
    uint8_t shift, bits;
    Order order;
} Field;

typedef struct Fields {
    Field items[MAX_FIELDS];
    size_t count;
} Fields;

/* Adds those that are not there yet: the widest first, and of equals the later in the input. */
void fields_add(Fields *fields, Trial *trial, const Condition *condition);

uint64_t field_value(Trial *trial, const Field *field);

/* Sets and holds it. Bits that it lacks are ignored. */
bool field_set(Trial *trial, const Field *field, uint64_t value);

/* A search of the field from its present value. The caller supplies the measure. */
ValueSearch field_search(Trial *trial, const Field *field);

#endif
