/* Attends a campaign: shows its progress, keeps its status.json fresh, and ends it on a signal. */
#ifndef MIRAGE_CLI_WATCH_H
#define MIRAGE_CLI_WATCH_H

#include "campaign/campaign.h"
#include "cli/commands.h"

/* Starts the campaign, and returns when it has ended. The signals that end it stay blocked. */
ExitStatus watch_campaign(const CampaignOptions *options, Store *store, Error *error);

#endif
