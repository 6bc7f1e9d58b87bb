/* Counts the inputs that reach a place, each once, however often it comes by. */
#ifndef MIRAGE_SURVEY_VISITS_H
#define MIRAGE_SURVEY_VISITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Visits {
    uint32_t inputs, latest;
} Visits;

/* Inputs come one after another. Returns whether this is the first visit by this one. */
static inline bool visits_add(Visits *visits, uint32_t input_number) {
    bool first = visits->latest != input_number + 1;
    visits->inputs += first;
    visits->latest = input_number + 1;
    return first;
}

#endif
