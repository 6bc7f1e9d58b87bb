/* Minimises a campaign's bugs one after another, in short shifts and within a share of the time.
 * Safe to use from many threads at once, of which one works. */
#ifndef MIRAGE_TRIAGE_WORKSHOP_H
#define MIRAGE_TRIAGE_WORKSHOP_H

#include "triage/ledger.h"

typedef struct Workshop Workshop;

/* All of these must outlive it. `check` may be a build that does not exist. */
Workshop *workshop_new(Ledger *ledger, const Store *store, Symboliser *symboliser,
                       const Binary *target, const Binary *check);
void workshop_free(Workshop *workshop);

/* Works one shift, if `worked`, the nanoseconds of all workers, leaves room for it.
 */
bool workshop_shift(Workshop *workshop, uint64_t worked, Error *error);

/* Works until all is done or `deadline` has passed, and saves what it has. */
bool workshop_finish(Workshop *workshop, uint64_t deadline, Error *error);

#endif
