/* Changes an input at the point where it has brought the program into some state, so that the
 * program takes a few more steps from there. */
#ifndef MIRAGE_STATE_STEPS_H
#define MIRAGE_STATE_STEPS_H

#include "mutate/mutant.h"

#define STEP_MAX_SIZE 48U
#define STEPS_KEPT 64U

/* The latest runs of bytes that have led from one state to another. Starts as `{0}`. */
typedef struct Steps {
    uint8_t bytes[STEPS_KEPT][STEP_MAX_SIZE];
    uint8_t sizes[STEPS_KEPT];
    size_t count;
} Steps;

void steps_learn(Steps *steps, Bytes step);
/* Empty if there is none. */
Bytes steps_draw(const Steps *steps, Rng *rng);

/* Offsets in a mutant, none above the next. */
typedef struct StepPlace {
    size_t end;    /* of the bytes that lead to the state */
    size_t needed; /* the bytes from here to `limit` can go */
    size_t limit;  /* what follows is no part of the file, and stays */
} StepPlace;

void steps_take(const Steps *steps, Mutant *mutant, StepPlace place, const Material *material,
                Rng *rng);

/* Cuts what is not needed, and writes `bytes` at the end of the way to the state, if they fit. */
void steps_put(Mutant *mutant, StepPlace place, Bytes bytes);

#endif
