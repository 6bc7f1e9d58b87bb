/* Settles one finding: runs it in fresh processes, and files the bugs that it shows. */
#ifndef MIRAGE_TRIAGE_VERDICT_H
#define MIRAGE_TRIAGE_VERDICT_H

#include "triage/known_bugs.h"

/* The first input that crashed after containment had denied the target something. */
typedef struct DeniedInput {
    atomic_bool claimed, ready;
    Buffer input;
    Error advice;
} DeniedInput;

/* What judging needs. `check` may be a build that does not exist. */
typedef struct Judge {
    KnownBugs *bugs;
    Store *store;
    Symboliser *symboliser;
    const Binary *target, *check;
    DeniedInput *denied, *undecided; /* by CRASH_BY_CONTAINMENT, and by CRASH_AFTER_DENIAL */
} Judge;

typedef enum ConfirmedState {
    CONFIRMED_SETTLED,
    CONFIRMED_STILL_RUNNING, /* a timeout has outlasted its patience, but is no hang yet */
    CONFIRMED_NOT_RUN,       /* these two have an error */
    CONFIRMED_NOT_SAVED
} ConfirmedState;

typedef struct Confirmed {
    ConfirmedState state;
    Verdict verdict;
    uint64_t slow_nanos; /* what a timeout took that has proved to be merely slow, or 0 */
} Confirmed;

/* A timeout gets `patience_ms`. With `brief`, a user is waiting. */
Confirmed verdict_reach(const Judge *judge, const Finding *finding, unsigned patience_ms,
                        bool brief, Error *error);

/* Files a crash or a hang as its own run showed it, without running anything. */
bool verdict_file_unconfirmed(const Judge *judge, const Finding *finding, Error *error);

/* Files every symptom of the confirmation's last try but `passed`, which may be NULL. */
bool verdict_file_all(const Judge *judge, Confirmation *confirmation, bool checked,
                      const Symptom *passed, Verdict *verdict, Error *error);

#endif
