/* Copies a cluster's campaign into an output folder, so that commands can read it as any other.
 *
 * The folder has the sum of the hosts' figures and one bug for each cause. It never has a target:
 * no command that came over the network is to be run. */
#ifndef MIRAGE_CLUSTER_MIRROR_H
#define MIRAGE_CLUSTER_MIRROR_H

#include "cluster/membership.h"

typedef enum MirrorDepth {
    MIRROR_BUGS, /* status.json and bugs/ */
    MIRROR_ALL   /* corpus/ too */
} MirrorDepth;

typedef struct Mirror {
    char *name;   /* the URL without its secrets */
    char *folder; /* absolute, in the user's cache; it stays, so that its paths can be printed */
    HostList hosts;
    int lock; /* private: other mirrors of the same cluster wait */
} Mirror;

/* As `address_take`, it must precede every thread and target. The caller closes it either way. */
bool mirror_open(Mirror *mirror, const char *url, MirrorDepth depth, Error *error);
void mirror_close(Mirror *mirror);

#endif
