/* Finds out whether an input shows a bug and how reliably, and gathers what its folder needs. */
#ifndef MIRAGE_TRIAGE_CONFIRMATION_H
#define MIRAGE_TRIAGE_CONFIRMATION_H

#include "diagnosis/diagnoser.h"

/* One input on one build. */
typedef struct Confirmation {
    const Binary *binary;
    Symboliser *symboliser;
    const Sequence *earlier; /* may be NULL */
    Bytes input;
    bool brief; /* a user is waiting: one run, and no names in a sanitizer's text */

    /* The rest starts as zero, or with a try that was made elsewhere. */
    Diagnoser *diagnoser;
    unsigned tries;
    DiagnosedRun diagnosed;  /* the last try */
    bool is_newly_tolerated; /* the input has a memory error that runs go past from now on */
} Confirmation;

/* Starts its diagnoser, unless it has one. */
bool confirmation_open(Confirmation *confirmation, Error *error);
void confirmation_close(Confirmation *confirmation);

/* How often an input that should fail is tried, and one that is known to be flaky. */
#define CONFIRMATION_TRIES 10U
#define CONFIRMATION_FLAKY_TRIES 100U

/* Runs the input until it shows a bug, at most `tries` times: fewer if that takes seconds. A leak
 * does not end the search, unless `leaks` says so. */
bool confirmation_seek(Confirmation *confirmation, unsigned tries, bool leaks, Error *error);

/* For an observed bug of its last try: runs the input some more, and sets the bug's `tries` and
 * `reproduced`. */
bool confirmation_measure(Confirmation *confirmation, Bug *bug, Error *error);

/* Fills in `details`, for a command that names `input_path`. */
bool confirmation_describe(Confirmation *confirmation, const ObservedBug *observed, const Bug *bug,
                           const char *input_path, BugDetails *details, Error *error);

#endif
