/* Confirms findings in fresh processes, and keeps one bug for each cause with its smallest input.
 * Safe to use from many threads at once. */
#ifndef MIRAGE_TRIAGE_TRIAGE_H
#define MIRAGE_TRIAGE_TRIAGE_H

#include "executor/executor.h"
#include "store/bug.h"

typedef struct Triage Triage;

/* What these point to must outlive the triage. */
typedef struct TriageOptions {
    ExecutorOptions executor; /* with the user's timeout, not a calibrated one */
    unsigned startup_ms;      /* what a fresh process needs before it gets to its input */
    bool harness;
    const char *folder; /* the working folder, for the reports */
    unsigned workers;
} TriageOptions;

typedef struct TriageCounts {
    uint64_t findings;
    uint64_t unconfirmed; /* crashes that a fresh process did not repeat */
} TriageCounts;

/* Starts from the bugs that `store` has. */
Triage *triage_start(const TriageOptions *options, Store *store, Error *error);
void triage_free(Triage *triage);

/* Whether any of those bugs has yet to be rechecked. Until none has, findings wait. */
bool triage_has_doubts(const Triage *triage);

/* Runs the next such bug's input, and marks the bug as gone if it no longer shows. For one thread.
 */
bool triage_recheck(Triage *triage, Error *error);

/* Takes note of a finding, and confirms it at once if that is worth the time. */
bool triage_submit(Triage *triage, const Run *finding, Error *error);

/* Confirms one of the findings that had to wait, if there is time by now. Cheap otherwise. */
bool triage_catch_up(Triage *triage, Error *error);

/* Gives the crashes that are still waiting a last moment. */
bool triage_finish(Triage *triage, Error *error);

/* Whether any bug, new or old, has shown itself since the start. */
bool triage_has_confirmed(const Triage *triage);

TriageCounts triage_counts(Triage *triage);

/* Replaces `bugs` with a copy of all. Each keeps its index, and new ones come last. */
void triage_list(Triage *triage, BugList *bugs);

#endif
