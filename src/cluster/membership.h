/* The hosts of a cluster: which are alive, and what each last said of itself. All that is read here
 * is untrusted, and its text has been made printable. */
#ifndef MIRAGE_CLUSTER_MEMBERSHIP_H
#define MIRAGE_CLUSTER_MEMBERSHIP_H

#include "cluster/streams.h"
#include "cluster/team.h"
#include "store/bugs/bug.h"
#include "store/cluster/identity.h"
#include "store/status.h"

/* A heartbeat. Hosts divide the sites with those of the same `build` and `without`. */
typedef struct Heartbeat {
    TeamMember member;
    uint64_t build;
    uint64_t without; /* the features that are turned off */
} Heartbeat;

typedef LIST(Heartbeat) HeartbeatList;

/* Since the host's last start. Inputs include donors. */
typedef struct TrafficCounts {
    uint64_t inputs_sent, inputs_received, donors_sent, donors_received;
    uint64_t refused; /* damaged, forged, or over its --max-len */
} TrafficCounts;

/* Sets a key of `object` for each. */
void traffic_counts_encode(const TrafficCounts *counts, json_t *object);

typedef struct Host {
    Identity identity;
    uint64_t build;
    bool lost;    /* its heartbeat has ceased, though it never said that it stopped */
    double share; /* of the sites */
    TrafficCounts traffic;
    Status status; /* `running` is false if it is lost */
    BugList bugs;  /* with their `id`, `gone` and `ignored` alone */
} Host;

/* Starts as `{0}`. */
typedef LIST(Host) HostList;

void host_list_free(HostList *hosts);

/* The host's own entry for a bug, or NULL. */
const Bug *host_bug(const Host *host, const char *id);

/* Neither waits for the server's answer. */
bool membership_send_heartbeat(Streams *streams, const Heartbeat *heartbeat, Error *error);
bool membership_send_status(Streams *streams, const Host *host, Error *error);

/* Ends the heartbeat at once, so that others need not wait for it to expire. */
bool membership_withdraw(Streams *streams, const Heartbeat *heartbeat, Error *error);

/* Replaces `present`. */
bool membership_read_alive(Streams *streams, HeartbeatList *present, Error *error);

/* Adds every host that ever reported, in the order of their names. */
bool membership_read_hosts(Streams *streams, HostList *hosts, Error *error);

#endif
