/* Decides which findings are worth a fresh process, and when there is time for one.
 *
 * It holds one waiting input for each signature. Time is passed in, as the nanoseconds that all
 * workers have worked. The caller provides any locking. */
#ifndef MIRAGE_TRIAGE_DOCKET_H
#define MIRAGE_TRIAGE_DOCKET_H

#include "executor/fresh.h"

typedef struct Docket Docket;

/* Who reported a finding: a worker, if none of these. */
typedef enum Witness {
    WITNESS_CHECK = 1, /* the build of --check */
    WITNESS_LEAKS = 2, /* the search for leaks */
    WITNESS_PEER = 4   /* another host */
} Witness;

/* A finding that is being confirmed. */
typedef struct Case {
    Buffer input;
    RunStatus status;
    unsigned witness;
    bool first;     /* of its signature */
    FreshRun *seen; /* what the failing run itself showed, for a first crash; or NULL */
    size_t signature_index;
} Case;

typedef enum Verdict {
    VERDICT_UNCONFIRMED,
    VERDICT_KNOWN_BUG,
    VERDICT_NEW_BUG
} Verdict;

Docket *docket_new(void);
void docket_free(Docket *docket);

/* Returns whether it became a new case. */
bool docket_add(Docket *docket, const Run *finding, unsigned witness);

/* Whether another peer's case could wait. */
bool docket_has_room(const Docket *docket);

/* Whether no crash that has never been tried is waiting. */
bool docket_is_settled(const Docket *docket);

/* Hands out the most promising case that there is time for, if any. */
bool docket_next(Docket *docket, uint64_t worked, Case *next);

/* Whatever the time, hands out a crash that is new or smaller, or with `slow` any new finding. */
bool docket_next_last(Docket *docket, bool slow, Case *next);

/* Takes back a case that could not be heard. */
void docket_postpone(Docket *docket, Case *postponed);

/* Ends a case that took `nanos`, and frees its input. */
void docket_close(Docket *docket, Case *closed, Verdict verdict, uint64_t nanos);

#endif
