/* A campaign's list of bugs. Decides what is worth saving, and keeps the folders in step with the
 * list. Safe to use from many threads at once. */
#ifndef MIRAGE_TRIAGE_KNOWN_BUGS_H
#define MIRAGE_TRIAGE_KNOWN_BUGS_H

#include "baseline/baseline.h"
#include "triage/confirmation.h"
#include "triage/pending_findings.h"

typedef struct KnownBugs KnownBugs;

/* Starts from the bugs that `store` has. `ignored` holds IDs, folders or kinds, may be NULL, and
 * must outlive the list. The same goes for `baseline`. */
KnownBugs *known_bugs_open(Store *store, const PathList *ignored, const Baseline *baseline,
                           Error *error);
void known_bugs_close(KnownBugs *bugs);

/* Each bug keeps its index, and new ones come last. */
size_t known_bugs_count(KnownBugs *bugs);
Bug known_bugs_at(KnownBugs *bugs, size_t index);
void known_bugs_list(KnownBugs *bugs, BugList *list);

/* Whether a bug that fails the campaign has shown itself since the start. */
bool known_bugs_has_confirmed(const KnownBugs *bugs);
bool known_bugs_any_fails(KnownBugs *bugs);

/* Whether every bug of this kind is ignored. */
bool known_bugs_ignores(const KnownBugs *bugs, const char *kind);

/* The places of the ignored or old memory errors that have shown since the start. */
Tolerated known_bugs_tolerated(KnownBugs *bugs);

/* Whether a diagnosis is of a bug that has a reproducer. */
bool known_bugs_can_reproduce(KnownBugs *bugs, const Diagnosis *diagnosis);

/* Whether two bugs of one build are both bad reads, or both bad writes, in one line. */
bool known_bugs_is_same_access(const Bug *a, const Bug *b);

/* For a diagnosis of no known bug: finds one that is such, has options, is not old, and has shown
 * itself since the start. */
bool known_bugs_find_same_access(KnownBugs *bugs, const Diagnosis *diagnosis, Bug *same);

/* For the diagnosis of this bug's own input: whether it is rather another bug in the same function.
 */
bool known_bugs_has_closer(KnownBugs *bugs, size_t index, const Diagnosis *diagnosis);

/* Why an observed bug is saved. */
typedef enum SaveReason {
    SAVE_FOR_FINDING,
    SAVE_FOR_UNCONFIRMED, /* it is that of the fuzzing run, since no fresh one failed */
    SAVE_FOR_RECHECK,     /* the bug's own input was run */
    SAVE_FOR_PROGRESS,    /* the minimiser was stopped early */
    SAVE_FOR_OPTIONS,     /* it has only removed options */
    SAVE_FOR_MINIMISED
} SaveReason;

typedef struct SaveRequest {
    SaveReason reason;
    bool checked;   /* it shows in the build of --check */
    const char *id; /* of the bug that it is known to be, or NULL to go by the observed bug's */
} SaveRequest;

/* Saves an observed bug of the confirmation if its bug is new, is back, or gains by it. Raises
 * `verdict` to what it found. */
bool known_bugs_save(KnownBugs *bugs, Confirmation *confirmation, const ObservedBug *observed,
                     SaveRequest request, Verdict *verdict, Error *error);

/* Keeps the input as one more way to the bug with this ID. */
bool known_bugs_save_other(KnownBugs *bugs, const char *id, const Confirmation *confirmation,
                           const ObservedBug *observed, Error *error);

/* Saves an observed bug of a confirmation of the base as fixed, unless it may be a known one. */
bool known_bugs_save_fixed(KnownBugs *bugs, Confirmation *confirmation, const ObservedBug *observed,
                           Error *error);

/* The saved bugs are rechecked in their order. With a base, each keeps its input until then. */
void known_bugs_begin_recheck(KnownBugs *bugs, size_t index);

/* Saves a change to a bug's state. */
bool known_bugs_update(KnownBugs *bugs, size_t index, const Bug *bug, Error *error);

typedef enum MinimiseWork {
    MINIMISE_OPTIONS, /* only removes options, from the bugs of the next kind */
    MINIMISE_QUICK,
    MINIMISE_SLOW /* for bugs that a limit stops */
} MinimiseWork;

/* Finds a bug whose input is yet to have this work done. It has shown itself since the start, with
 * these arguments. Each input is handed out once for its options, and once for the rest. */
bool known_bugs_next_to_minimise(KnownBugs *bugs, MinimiseWork work, uint32_t arguments, Bug *bug);

/* Notes that `bug`'s input could not be made smaller, unless it has been replaced since. */
bool known_bugs_mark_minimised(KnownBugs *bugs, const Bug *bug, Error *error);

/* Whether the diagnosis is of a bug that --ignore-bug names, or that is old. */
bool known_bugs_is_ignored(KnownBugs *bugs, const Diagnosis *diagnosis);

bool known_bugs_has_hang(KnownBugs *bugs);

/* Whether a limit stops any old bug. */
bool known_bugs_has_old_at_limit(KnownBugs *bugs);

#endif
