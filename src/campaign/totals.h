/* Sums the workers' figures into the campaign's. */
#ifndef MIRAGE_CAMPAIGN_TOTALS_H
#define MIRAGE_CAMPAIGN_TOTALS_H

#include "store/status.h"
#include "worker/worker.h"

/* Keeps the counts of `earlier` that go on across a resume, and lists every stage. */
Status totals_begin(const Status *earlier);

void totals_add(Status *status, const WorkerStats *worker);

#endif
