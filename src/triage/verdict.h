/* Settles one finding: runs it in fresh processes, and saves the bugs that it shows. */
#ifndef MIRAGE_TRIAGE_VERDICT_H
#define MIRAGE_TRIAGE_VERDICT_H

#include "base/buffer_list.h"
#include "triage/known_bugs.h"

/* The first input that failed where Mirage had denied the target something. */
typedef struct DeniedInput {
    atomic_bool claimed, ready;
    Buffer input;
    Error advice;
} DeniedInput;

/* What confirming a finding needs. `check` may be a build that does not exist. */
typedef struct TriageContext {
    KnownBugs *bugs;
    Store *store;
    Symboliser *symboliser;
    const Binary *target, *check;
    DeniedInput *denied, *undecided; /* by CRASH_BY_CONTAINMENT, and by CRASH_AFTER_DENIAL */
    DeniedInput *unreal;             /* a server's, which passes over a real socket */
    const Baseline *baseline;        /* NULL without --base */
    const BufferList *good_files;
} TriageContext;

typedef enum VerdictStatus {
    VERDICT_STATUS_SETTLED,
    VERDICT_STATUS_STILL_RUNNING, /* a timeout has outlasted its patience, but is no hang yet */
    VERDICT_STATUS_NOT_RUN,       /* these two have an error */
    VERDICT_STATUS_NOT_SAVED
} VerdictStatus;

typedef struct VerdictResult {
    VerdictStatus state;
    Verdict verdict;
    /* What an input took that deserves another run, or 0: a timeout that has proved to be merely
     * slow, or one whose memory error is ignored from now on. */
    uint64_t slow_nanos;
} VerdictResult;

/* A timeout gets `patience_ms`. With `brief`, a user is waiting. */
VerdictResult verdict_reach(const TriageContext *context, const Finding *finding,
                            unsigned patience_ms, bool brief, Error *error);

/* Saves a crash or a hang as its own run showed it, without running anything. */
bool verdict_save_unconfirmed(const TriageContext *context, const Finding *finding, Error *error);

/* For an input on which the base has failed: saves that as a fixed bug if the target does not. */
bool verdict_save_fixed(const TriageContext *context, Bytes input, Error *error);

/* Saves every observed bug of the confirmation's last try but `passed`, which may be NULL. */
bool verdict_save_all(const TriageContext *context, Confirmation *confirmation, bool checked,
                      const ObservedBug *passed, Verdict *verdict, Error *error);

#endif
