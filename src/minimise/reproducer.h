/* Finds the shortest sequence of inputs that shows a failure which no input shows by itself. */
#ifndef MIRAGE_MINIMISE_REPRODUCER_H
#define MIRAGE_MINIMISE_REPRODUCER_H

#include "diagnosis/diagnoser.h"

/* Inputs for one fresh process. Owns them. Starts as `{0}`. */
typedef struct Reproducer {
    Sequence earlier;
    Buffer input;
} Reproducer;

void reproducer_free(Reproducer *reproducer);

/* Runs `reproducer`, whose earlier inputs stand for `earlier_runs` runs. If they are fewer, it also
 * tries them many times over. If `diagnosed` then has a failure, `reproducer` shows it. */
bool reproducer_seek(Diagnoser *diagnoser, Reproducer *reproducer, uint64_t earlier_runs,
                     DiagnosedRun *diagnosed, Error *error);

/* Takes a reproducer that shows `bug` in `diagnosed`, and replaces both by those of a shorter one,
 * for a few seconds. A bug of a limit on memory stays one, though perhaps of a single input. */
bool reproducer_shorten(Diagnoser *diagnoser, Reproducer *reproducer, const Bug *bug,
                        DiagnosedRun *diagnosed, Error *error);

#endif
