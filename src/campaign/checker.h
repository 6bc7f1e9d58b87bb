/* Shows one worker's inputs to the sanitizers that its own runs lack: to the build of --check, and
 * to LeakSanitizer, which looks only when a process exits. They see each of its seeds and entries,
 * and a sample of its other runs, within a share of its time. For the worker's thread alone. */
#ifndef MIRAGE_CAMPAIGN_CHECKER_H
#define MIRAGE_CAMPAIGN_CHECKER_H

#include "campaign/exchange.h"

typedef struct Checker Checker;

/* NULL if there is nothing to check with, which all these functions accept. */
Checker *checker_new(Triage *triage, Exchange *exchange, unsigned worker);
void checker_free(Checker *checker);

/* Copies some inputs of a batch of the source variant. */
void checker_sample(Checker *checker, const Run *runs, size_t count);

/* Makes the runs that there is time for. */
bool checker_step(Checker *checker, Error *error);

/* Checks the seeds and entries that are left: all, or for a second if the campaign's time is up. */
bool checker_finish(Checker *checker, bool time_is_up, Error *error);

#endif
