/* A target's channel, folder and servers: starts these as needed, and gives them the turn. */
#ifndef MIRAGE_EXECUTOR_SERVERS_H
#define MIRAGE_EXECUTOR_SERVERS_H

#include "abi/channel.h"
#include "containment/workspace.h"
#include "executor/options.h"
#include "executor/registry.h"
#include "executor/watchdog.h"

typedef struct Servers Servers;

/* Runs of the channel's batch. Those before `next` have their results. */
typedef struct RunRequest {
    uint32_t next, count;
    uint32_t reports;
    uint32_t sample; /* a run whose path is wanted, or `count` */
    bool goes_on;    /* a fresh process that can take more inputs is to wait for them */
    StopCount stops;
} RunRequest;

/* Starts the source variant's server, asking it for runs of the given kind. */
Servers *servers_open(const ExecutorOptions *options, MirageKind kind, Error *error);
void servers_close(Servers *target);

/* The two halves of `servers_open`. Servers end with the thread that starts them. */
Servers *servers_make(const ExecutorOptions *options, MirageKind kind, Error *error);
bool servers_start(Servers *target, Error *error);

MirageChannel *servers_channel(const Servers *target);
const Registry *servers_registry(const Servers *target);
const Workspace *servers_workspace(const Servers *target);
/* As `executor_outgrown`. */
uint64_t servers_outgrown(const Servers *target);
void servers_set_timeout(Servers *target, unsigned timeout_ms);

/* As `executor_ignore_coverage`, for the modules that are loaded by now. */
void servers_ignore_coverage(Servers *target);

/* Ends all servers. Those that follow are asked for `kind`. */
void servers_restart(Servers *target, MirageKind kind);

/* Ends all servers, and has later snapshots take no shortcuts. False if that is so already. */
bool servers_drop_shortcuts(Servers *target);

/* Gives the lane one turn. That advances `request->next`, though perhaps not to the end. */
bool servers_run(Servers *target, unsigned lane, RunRequest *request, Error *error);

/* From now on turns end at once. Safe in any thread. */
void servers_interrupt(Servers *target);
bool servers_is_interrupted(const Servers *target);

/* The end of what a lane wrote to standard error: with MIRAGE_FRESH, also in runs. */
void servers_read_errors(const Servers *target, unsigned lane, Buffer *errors);
void servers_clear_errors(Servers *target, unsigned lane);

/* Sets the error to what the target did, followed by the last of those words. Returns false. */
bool servers_blame(const Servers *target, const char *deed, Error *error);

/* For a target of fresh runs: the first before a run, and the second to describe it afterwards. */
struct FreshRun;
void fresh_clear(Servers *target, MirageVariant variant);
void fresh_collect(Servers *target, MirageVariant variant, MirageResult result,
                   struct FreshRun *run);

#endif
