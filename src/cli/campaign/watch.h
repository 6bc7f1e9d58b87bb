/* Watches a campaign: shows its progress, keeps its records, serves its peers, starts it again when
 * its target has been rebuilt, and ends it on request. */
#ifndef MIRAGE_CLI_CAMPAIGN_WATCH_H
#define MIRAGE_CLI_CAMPAIGN_WATCH_H

#include "cli/campaign/setup.h"
#include "cli/io/exit_status.h"

/* Returns when the campaign has ended. The signals that end it stay blocked. If a worker is slow to
 * obey one, this ends the process instead, with the same records, summary and status. */
ExitStatus watch_campaign(Setup *setup, Error *error);

#endif
