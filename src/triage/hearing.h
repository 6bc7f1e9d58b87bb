/* Finds out whether an input shows a bug and how reliably, and gathers what its folder needs. */
#ifndef MIRAGE_TRIAGE_HEARING_H
#define MIRAGE_TRIAGE_HEARING_H

#include "triage/examiner.h"

/* One input on one build. */
typedef struct Hearing {
    const Binary *binary;
    Symboliser *symboliser;
    Bytes input;
    bool brief; /* a user is waiting: one run, and no names in a sanitizer's text */

    /* The rest starts as zero, or with the testimony of a try that was made elsewhere. */
    Examiner *examiner;
    unsigned tries;
    Testimony testimony; /* of the last try */
} Hearing;

void hearing_close(Hearing *hearing);

/* How often an input that should fail is tried, and one that is known to be flaky. */
#define HEARING_TRIES 10U
#define HEARING_FLAKY_TRIES 100U

/* Runs the input until it shows a bug, at most `tries` times: fewer if that takes seconds. A leak
 * does not end the search, unless `leaks` says so. */
bool hearing_seek(Hearing *hearing, unsigned tries, bool leaks, Error *error);

/* For a symptom of the hearing's testimony: runs the input some more, and sets the bug's `tries`
 * and `reproduced`. */
bool hearing_measure(Hearing *hearing, Bug *bug, Error *error);

/* Fills in `details`, for a command that names `input_path`. Leaves them empty if the sanitizer
 * turns out to suppress the report, once it can see names. */
bool hearing_describe(Hearing *hearing, const Symptom *symptom, const Bug *bug,
                      const char *input_path, BugDetails *details, Error *error);

#endif
