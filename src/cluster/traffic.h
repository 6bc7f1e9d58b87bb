/* Moves entries, donors and bugs between one campaign and a cluster's log. For one thread.
 *
 * It queues nothing. The campaign's own entries and bugs are the outbox: whatever of them the log
 * lacks is sent, after an outage and after a restart alike. */
#ifndef MIRAGE_CLUSTER_TRAFFIC_H
#define MIRAGE_CLUSTER_TRAFFIC_H

#include "cluster/membership.h"
#include "sync/peer_queue.h"
#include "triage/triage.h"

typedef struct Traffic Traffic;

/* What these point to must outlive the traffic. */
typedef struct LocalCampaign {
    Store *store;
    PeerQueue *peer_queue;
    Triage *triage;
    Team *team;
    uint64_t build;
} LocalCampaign;

Traffic *traffic_new(LocalCampaign local);
void traffic_free(Traffic *traffic);

/* Receiving and sending take place between these two. */
bool traffic_attach(Traffic *traffic, Streams *streams, Error *error);
void traffic_detach(Traffic *traffic);

typedef enum TrafficFlow {
    FLOW_DONE,   /* for now */
    FLOW_MORE,   /* the time ran out */
    FLOW_JAMMED, /* the workers have yet to run what they were given */
    FLOW_FAILED
} TrafficFlow;

/* Both work until about `until`, a time of `clock_nanos`. */
TrafficFlow traffic_receive(Traffic *traffic, uint64_t until, Error *error);
TrafficFlow traffic_send(Traffic *traffic, uint64_t until, Error *error);

/* Whether, since it was attached, receiving has come to the log's end. */
bool traffic_caught_up(const Traffic *traffic);

/* Whether any input has come from another build of the target. */
bool traffic_saw_other_build(const Traffic *traffic);

/* Whether any message was damaged or forged. */
bool traffic_saw_damage(const Traffic *traffic);

/* The size of the largest input that was refused for its size, or 0. */
size_t traffic_largest_refused(const Traffic *traffic);

TrafficCounts traffic_counts(const Traffic *traffic);

#endif
