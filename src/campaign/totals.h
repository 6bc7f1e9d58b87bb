/* Sums the workers' figures into the campaign's. */
#ifndef MIRAGE_CAMPAIGN_TOTALS_H
#define MIRAGE_CAMPAIGN_TOTALS_H

#include "worker/worker.h"
#include "store/status.h"

/* Keeps the counts of `earlier` that go on across a resume, and lists every stage. */
Status tally_begin(const Status *earlier);

void tally_add(Status *status, const WorkerStats *worker);

#endif
