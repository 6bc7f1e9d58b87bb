/* Has a server make the runs of the channel's batch, under the watchdog, and recovers when a run
 * takes its server with it or damages the channel. */
#ifndef MIRAGE_EXECUTOR_SERVER_DISPATCH_H
#define MIRAGE_EXECUTOR_SERVER_DISPATCH_H

#include "executor/server/servers.h"

/* Runs of the channel's batch. Those before `next` have their results. */
typedef struct RunRequest {
    uint32_t next, count;
    uint32_t reports;
    uint32_t sample; /* a run whose path is wanted, or `count` */
    bool goes_on;    /* a fresh process that can take more inputs is to wait for them */
    StopCount stops;
} RunRequest;

/* Gives the lane one turn, and starts its server if it has none. That advances `request->next`,
 * though perhaps not to the end. Fails only if the target can no longer be run. */
bool dispatch_runs(Servers *servers, unsigned lane, RunRequest *request, Error *error);

#endif
