/* A campaign's list of bugs. Decides what is worth saving, and keeps the folders in step with the
 * list. Safe to use from many threads at once. */
#ifndef MIRAGE_TRIAGE_LEDGER_H
#define MIRAGE_TRIAGE_LEDGER_H

#include "triage/docket.h"
#include "triage/hearing.h"

typedef struct Ledger Ledger;

/* Starts from the bugs that `store` has. `ignored` holds IDs or folders, may be NULL, and must
 * outlive the ledger. */
Ledger *ledger_open(Store *store, const PathList *ignored, Error *error);
void ledger_close(Ledger *ledger);

/* Each bug keeps its index, and new ones come last. */
size_t ledger_count(Ledger *ledger);
Bug ledger_bug(Ledger *ledger, size_t index);
void ledger_list(Ledger *ledger, BugList *bugs);

/* Whether a bug that fails the campaign has shown itself since the start. */
bool ledger_has_confirmed(const Ledger *ledger);

/* Why a symptom is filed. */
typedef enum Occasion {
    OCCASION_FINDING,
    OCCASION_UNCONFIRMED, /* the testimony is of the fuzzing run, since no fresh one failed */
    OCCASION_RECHECK,     /* the bug's own input was run */
    OCCASION_PROGRESS,    /* the minimiser was stopped early */
    OCCASION_MINIMISED
} Occasion;

typedef struct Filing {
    Occasion occasion;
    bool checked;   /* the hearing is of the build of --check */
    const char *id; /* of the bug that it is known to be, or NULL to go by the symptom's */
} Filing;

/* Saves a symptom of the hearing if its bug is new, is back, or gains by it. Raises `verdict` to
 * what it found. */
bool ledger_file(Ledger *ledger, Hearing *hearing, const Symptom *symptom, Filing filing,
                 Verdict *verdict, Error *error);

bool ledger_mark_gone(Ledger *ledger, size_t index, Error *error);

/* Finds a bug whose input is yet to be minimised, among those that a limit stops or the others.
 * Each input is handed out once. */
bool ledger_next_to_minimise(Ledger *ledger, bool slow, bool with_check, Bug *bug);

/* Notes that `bug`'s input could not be made smaller, unless it has been replaced since. */
bool ledger_mark_minimised(Ledger *ledger, const Bug *bug, Error *error);

#endif
