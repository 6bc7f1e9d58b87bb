/* Decides which findings are worth a fresh process, and when there is time for one.
 *
 * It holds one waiting input for each signature. Time is passed in, as the nanoseconds that all
 * workers have worked. The caller provides any locking. */
#ifndef MIRAGE_TRIAGE_PENDING_FINDINGS_H
#define MIRAGE_TRIAGE_PENDING_FINDINGS_H

#include "replay/fresh.h"

typedef struct PendingFindings PendingFindings;

/* Who reported a finding: a worker, if none of these. */
typedef enum Reporter {
    BY_CHECK = 1, /* the build of --check */
    BY_FRESH = 2, /* a fresh process, which has also looked for leaks */
    BY_PEER = 4,  /* another host */
    BY_EARLIER_START = 8
} Reporter;

/* A failing run as it is handed in. */
typedef struct FailedRun {
    const Run *run;
    unsigned reporter;
    uint64_t novelty;        /* not 0 if it is to count as a place of its own */
    const FreshRun *fresh;   /* with BY_FRESH: that run, */
    const Sequence *earlier; /* and what it needs to run first, or NULL */
} FailedRun;

/* A finding that is being confirmed. */
typedef struct Finding {
    Buffer input;
    Sequence earlier;      /* what its process had run, as far as that is remembered */
    uint64_t earlier_runs; /* how many that really was */
    RunStatus status;
    unsigned reporter;
    unsigned lasted_ms; /* of a timeout: how long it has been seen to run */
    bool first;         /* of its signature */
    bool is_in_new_place;
    FreshRun *seen; /* what the failing run itself showed, or NULL */
    char *path;     /* of a copy on the disk, which goes when the finding is closed; or NULL */
    size_t signature_index;
} Finding;

typedef enum Verdict {
    VERDICT_UNCONFIRMED,
    VERDICT_DENIED, /* Mirage may be the cause, so its file stays for the next start */
    VERDICT_KNOWN_BUG,
    VERDICT_NEW_BUG
} Verdict;

/* A run that lasts `hang_ms` is a hang. */
PendingFindings *pending_findings_new(unsigned hang_ms);
/* With a base, a proposal may be the input that makes an old bug new, and so they get more time. */
void pending_findings_favour_proposals(PendingFindings *pending);
void pending_findings_free(PendingFindings *pending);

/* Returns the finding that it became, valid until the next call; or NULL if it became none. */
Finding *pending_findings_add(PendingFindings *pending, FailedRun failed_run);

/* How long a timeout is to run next. It gets ever more, since most are merely slow. */
unsigned pending_findings_patience(const PendingFindings *pending, const Finding *finding);

/* Whether another peer's finding could wait. */
bool pending_findings_has_room(const PendingFindings *pending);

/* While this is set, `pending_findings_next` passes over timeouts. */
void pending_findings_hold_timeouts(PendingFindings *pending, bool holds);

/* How many wait that are the first of their signatures. */
size_t pending_findings_count(const PendingFindings *pending);

/* Hands out the most promising finding that there is time for, if any. */
bool pending_findings_next(PendingFindings *pending, uint64_t worked, Finding *next);

/* What `pending_findings_next_last` may hand out. */
typedef enum WantedFindings {
    WANT_CRASHES = 1,         /* that are the first of their signatures */
    WANT_SMALLER_CRASHES = 2, /* than any that was confirmed */
    WANT_TIMEOUTS = 4,        /* that are the first, */
    WANT_MEMORY = 8,          /* and likewise */
    WANT_HANGS = 16,          /* those timeouts that have lasted the time of a hang */
    WANT_LATER_TIMEOUTS = 32  /* of signatures that have so far been merely slow */
} WantedFindings;

/* Hands one out whatever the time. */
bool pending_findings_next_last(PendingFindings *pending, unsigned wanted, Finding *next);

/* Takes back a finding that is not settled, and has cost `nanos`. A timeout has lasted `lasted_ms`.
 */
void pending_findings_postpone(PendingFindings *pending, Finding *finding, uint64_t nanos,
                               unsigned lasted_ms);

/* Ends a finding that took `nanos`, and frees it. */
void pending_findings_close(PendingFindings *pending, Finding *finding, Verdict verdict,
                            uint64_t nanos);

#endif
