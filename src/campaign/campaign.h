/* Runs the workers of one output folder, each on a thread of its own, until a limit is reached.
 * One thread calls all of these. The workers inherit its mask of signals. */
#ifndef MIRAGE_CAMPAIGN_CAMPAIGN_H
#define MIRAGE_CAMPAIGN_CAMPAIGN_H

#include "store/status.h"
#include "worker/worker.h"

typedef struct Campaign Campaign;

#define NO_LIMIT UINT64_MAX

/* What these point to must outlive the campaign. The limits do not count earlier starts. */
typedef struct CampaignOptions {
    WorkerOptions worker; /* for all `worker.count` of them; the index is filled in */
    TriageOptions triage;
    Seeds *seeds;                        /* those that add nothing are freed once they have run */
    const EarlyFailures *early_failures; /* may be NULL */
    uint64_t max_runs, max_nanos;
    uint64_t max_idle_nanos; /* without a new entry, once the seeds have run; 0 for no limit */
    bool stop_on_bug;
} CampaignOptions;

/* `store` has been claimed. */
Campaign *campaign_start(const CampaignOptions *options, Store *store, Error *error);

/* For any thread, until `campaign_free`. */
PeerQueue *campaign_peer_queue(Campaign *campaign);
Triage *campaign_triage(Campaign *campaign);
PhantomOutcomes *campaign_passed(Campaign *campaign);

/* To be called often: interrupts workers that are in a long step when they should stop. Returns
 * false once every worker has ended: at a limit, on request, or after a failure. */
bool campaign_poll(Campaign *campaign);

/* Has the campaign end as it does when its time is up. Does not wait. */
void campaign_expire(Campaign *campaign);

/* Asks the workers to end without checking or minimising what is left, and does not wait. */
void campaign_interrupt(Campaign *campaign);

/* Replaces `status` and `bugs` with how things stand. */
void campaign_survey(Campaign *campaign, Status *status, BugList *bugs);

/* The runs since this start. */
uint64_t campaign_runs(Campaign *campaign);

/* Ends the workers and waits for them. Returns false if any failed. */
bool campaign_finish(Campaign *campaign, Error *error);

/* After that: fails, and names the cause, if it could not fuzz although it was meant to. */
bool campaign_has_fuzzed(Campaign *campaign, Error *error);

/* After that too: whether the checkers have seen every seed, so that no later start needs them. */
bool campaign_is_done_with_seeds(const Campaign *campaign);

/* Only after `campaign_finish`. */
void campaign_free(Campaign *campaign);

#endif
