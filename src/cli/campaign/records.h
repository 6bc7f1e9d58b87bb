/* Keeps what the output folder says of a running campaign fresh. */
#ifndef MIRAGE_CLI_CAMPAIGN_RECORDS_H
#define MIRAGE_CLI_CAMPAIGN_RECORDS_H

#include "campaign/campaign.h"
#include "store/afl_stats.h"
#include "store/history.h"

typedef struct Records {
    Store *store;
    AflStats *afl_stats;
    History history;
    uint64_t flushed, saved; /* when */
} Records;

Records records_open(Store *store, const char *program);
void records_close(Records *records);

/* Writes whatever is due, often nothing, and everything once `status` is no longer running. */
bool records_keep(Records *records, Campaign *campaign, const Status *status, const BugList *bugs,
                  Error *error);

#endif
