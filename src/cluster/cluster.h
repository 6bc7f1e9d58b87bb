/* Makes a campaign one host of a cluster, which docs/cluster.md describes. All networking is on a
 * thread of its own. One other thread calls these, in this order, and may repeat `identify`, `join`
 * and `leave` for another campaign in the same folder. With a NULL cluster, they do nothing. */
#ifndef MIRAGE_CLUSTER_CLUSTER_H
#define MIRAGE_CLUSTER_CLUSTER_H

#include "cluster/team.h"
#include "sync/peer_queue.h"
#include "triage/triage.h"

typedef struct Cluster Cluster;

/* Touches no network. As `address_take`, it must precede every thread and target. */
Cluster *cluster_new(const char *url, Error *error);

/* Takes note of the target's build, and of the features that are turned off. */
void cluster_identify(Cluster *cluster, const Executor *executor, uint64_t without);

/* For the workers, until the next `cluster_identify`. */
Team *cluster_team(Cluster *cluster);

/* Fails if the server refuses, or if it cannot be reached and the folder has never joined it: only
 * then is a mistake in the URL likelier than an outage. */
bool cluster_connect(Cluster *cluster, const Store *store, Error *error);

/* Starts the thread. `store` has been claimed, and all three must last until `cluster_leave`. */
bool cluster_join(Cluster *cluster, Store *store, PeerQueue *peer_queue, Triage *triage,
                  unsigned workers, Error *error);

/* Takes the oldest news for the user, such as the loss of the server. False, cheaply, if none. */
bool cluster_notice(Cluster *cluster, Error *notice);

/* Delivers what is left, and the folder's last status. Waits only while the server answers, and no
 * longer than half a minute, or half a second if `hurried`. */
void cluster_leave(Cluster *cluster, bool hurried);

void cluster_free(Cluster *cluster);

#endif
