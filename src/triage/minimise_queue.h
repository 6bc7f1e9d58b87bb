/* Minimises a campaign's bugs one after another, in short steps and within a share of the time.
 * Safe to use from many threads at once, of which one works. */
#ifndef MIRAGE_TRIAGE_MINIMISE_QUEUE_H
#define MIRAGE_TRIAGE_MINIMISE_QUEUE_H

#include "triage/verdict.h"

typedef struct MinimiseQueue MinimiseQueue;

/* `context` must outlive it. */
MinimiseQueue *minimise_queue_new(const TriageContext *context);
void minimise_queue_free(MinimiseQueue *queue);

/* Works for a moment, if `worked`, the nanoseconds of all workers, leaves room for it.
 */
bool minimise_queue_work(MinimiseQueue *queue, uint64_t worked, Error *error);

/* Works until all is done or `deadline` has passed, and saves what it has. */
bool minimise_queue_finish(MinimiseQueue *queue, uint64_t deadline, Error *error);

#endif
