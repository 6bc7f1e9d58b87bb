/* Finds the counters that differ between runs of one input, before they flood the corpus. */
#ifndef MIRAGE_RUNNER_STABILITY_H
#define MIRAGE_RUNNER_STABILITY_H

#include "runner/runner.h"

/* Starts as `{0}`. */
typedef struct Stability {
    size_t seen;    /* entries */
    unsigned looks; /* entries that are to be run again for certain */
} Stability;

/* Runs some of the entries that are new since the last call twice more. */
void stability_check(Stability *stability, Runner *runner);

#endif
