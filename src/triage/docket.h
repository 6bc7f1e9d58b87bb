/* Decides which findings are worth a fresh process, and when there is time for one.
 *
 * It holds one waiting input for each signature. Time is passed in, as the nanoseconds that all
 * workers have worked. The caller provides any locking. */
#ifndef MIRAGE_TRIAGE_DOCKET_H
#define MIRAGE_TRIAGE_DOCKET_H

#include "executor/executor.h"

typedef struct Docket Docket;

/* A finding that is being confirmed. */
typedef struct Case {
    Buffer input;
    RunStatus status;
    bool first; /* of its signature */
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
bool docket_add(Docket *docket, const Run *finding);

/* Hands out the most promising case that there is time for, if any. */
bool docket_next(Docket *docket, uint64_t worked, Case *next);

/* For a campaign's end: hands out a crash that is new or smaller, whatever the time. */
bool docket_next_last(Docket *docket, Case *next);

/* Ends a case that took `nanos`, and frees its input. */
void docket_close(Docket *docket, Case *closed, Verdict verdict, uint64_t nanos);

#endif
