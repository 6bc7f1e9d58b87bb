/* What a host's workers share with the hosts that run the same build: a division of the sites,
 * and donors. Safe to use from many threads at once, and never waits for the network.
 *
 * A site belongs to the host that draws the best lot for it (rendezvous hashing). Hosts that know
 * the same members therefore agree without a word, and one that comes or goes moves only its own
 * share. */
#ifndef MIRAGE_CLUSTER_TEAM_H
#define MIRAGE_CLUSTER_TEAM_H

#include "base/buffer.h"

typedef struct Team Team;

/* Each direction keeps the newest donors that fit. One that is lost can be found again. */
#define TEAM_MAX_DONORS 8192U
#define TEAM_MAX_DONOR_BYTES (32U << 20)

/* Starts out owning every site. */
Team *team_new(void);
void team_free(Team *team);

/* For the workers. Without a cluster `team` is NULL: all sites are theirs, and no donor travels. */

/* Whether the inputs that the cluster had at the start are still arriving at the peer queue. They
 * are to be run as seeds are. False as soon as the server fails to answer. */
bool team_catching_up(const Team *team);

/* Whether expensive work on this site falls to this host. Cheap. */
bool team_owns(const Team *team, uint32_t site);

/* Copies a donor for the outcome `counter`. It is sent unless the cluster has one for that. */
void team_give_donor(Team *team, uint32_t counter, Bytes input);

/* Replaces `input` with the next donor from another host, which is untrusted: it counts only once
 * the phantom has run it. Each worker has its own `cursor`, from 0. False, cheaply, if none. */
bool team_take_donor(Team *team, size_t *cursor, Buffer *input);

/* For the cluster. */

typedef struct TeamMember {
    uint64_t id;
    unsigned workers; /* its share is in proportion */
} TeamMember;

/* Divides the sites between this host and `others`. Each `round` has another division. */
void team_divide(Team *team, TeamMember self, const TeamMember *others, size_t count,
                 uint64_t round);

void team_set_catching_up(Team *team, bool catching_up);

/* This host's part of the sites, from 0 to 1. */
double team_share(const Team *team);

void team_receive_donor(Team *team, Bytes input);

/* As `team_take_donor`, for those that the workers gave. */
bool team_given_donor(Team *team, size_t *cursor, uint32_t *counter, Buffer *input);

#endif
