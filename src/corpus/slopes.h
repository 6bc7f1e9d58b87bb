/* For open outcomes that turn on the distance between two numbers, the input that has come nearest
 * while really reaching the site. Only the most promising few hundred inputs are kept. */
#ifndef MIRAGE_CORPUS_SLOPES_H
#define MIRAGE_CORPUS_SLOPES_H

#include "base/buffer.h"

typedef struct Slopes Slopes;

/* An outcome that has been approached at least once. */
typedef struct Slope {
    uint32_t counter;
    float worth; /* what reaching it would be worth */
    Buffer input;
    uint32_t focus, growth; /* of its last step: 1 more than its offset, and the bytes it added */

    uint64_t nanos;    /* of a run; for the stage to keep */
    float spent, idle; /* milliseconds in all, and since the last step; for the stage to add to */
    float progress;    /* the sum of its steps, each as a part of the distance that was left */
} Slope;

/* A run that came as near as any before. */
typedef struct Step {
    uint32_t counter;
    float worth;
    uint64_t distance, nanos;
    Bytes input, parent;
    bool varies; /* other mutants of the parent were farther */
} Step;

Slopes *slopes_new(void);
void slopes_free(Slopes *slopes);

/* The least distance so far. At first, the most that counts. */
uint64_t slopes_nearest(const Slopes *slopes, uint32_t counter);

/* Adds or updates a slope, once the outcome's distance is known to vary.
 * One that is no nearer is a step aside, which is taken unless it makes the input larger. */
void slopes_note(Slopes *slopes, const Step *step);

/* The one that promises most for its time, or NULL. Valid until a slope is added or dropped. */
Slope *slopes_best(Slopes *slopes);
void slopes_drop(Slopes *slopes, Slope *slope);

#endif
