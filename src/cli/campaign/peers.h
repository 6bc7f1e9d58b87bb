/* Connects a campaign to those that bring it inputs: its cluster, the folders of --sync, and
 * whoever puts files in its corpus. */
#ifndef MIRAGE_CLI_CAMPAIGN_PEERS_H
#define MIRAGE_CLI_CAMPAIGN_PEERS_H

#include "cli/campaign/setup.h"
#include "sync/afl_sync.h"
#include "sync/input_folder.h"

/* Starts as `{0}`. */
typedef struct Peers {
    PeerQueue *peer_queue;
    Cluster *cluster; /* once it is joined */
    InputFolder *corpus;
    size_t entries_seen;
    LIST(AflSync *) syncs;
    PathList notices; /* not yet told */
} Peers;

/* The caller calls `peers_leave` either way, before it frees the campaign. */
bool peers_join(Peers *peers, const Setup *setup, Campaign *campaign, Error *error);

/* Takes some milliseconds at most. Tells the user of trouble, which ends nothing. */
void peers_poll(Peers *peers);

/* Hands over what is left, or if `hurried`, as much as a moment allows. */
void peers_leave(Peers *peers, bool hurried);

#endif
