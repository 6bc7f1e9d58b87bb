/* A target's channel, folder and servers: starts these as needed, and gives them the turn. */
#ifndef MIRAGE_EXECUTOR_SERVERS_H
#define MIRAGE_EXECUTOR_SERVERS_H

#include "abi/channel.h"
#include "executor/registry.h"
#include "executor/watchdog.h"
#include "containment/workspace.h"

typedef struct Target Target;

/* Runs of the channel's batch. Those before `next` have their results. */
typedef struct Request {
    uint32_t next, count;
    uint32_t reports;
    uint32_t sample; /* a run whose path is wanted, or `count` */
    bool goes_on;    /* a fresh process that can take more inputs is to wait for them */
    Stops stops;
} Request;

/* Starts the source variant's server, asking it for runs of the given kind. */
Target *target_open(const ExecutorOptions *options, MirageKind kind, Error *error);
void target_close(Target *target);

/* The two halves of `target_open`. Servers end with the thread that starts them. */
Target *target_make(const ExecutorOptions *options, MirageKind kind, Error *error);
bool target_start(Target *target, Error *error);

MirageChannel *target_channel(const Target *target);
const Registry *target_registry(const Target *target);
const Workspace *target_workspace(const Target *target);
/* As `executor_outgrown`. */
uint64_t target_outgrown(const Target *target);
void target_set_timeout(Target *target, unsigned timeout_ms);

/* As `executor_ignore_coverage`, for the modules that are loaded by now. */
void target_ignore_coverage(Target *target);

/* Ends all servers. Those that follow are asked for `kind`. */
void target_restart(Target *target, MirageKind kind);

/* Ends all servers, and has later snapshots take no shortcuts. False if that is so already. */
bool target_drop_shortcuts(Target *target);

/* Gives the lane one turn. That advances `request->next`, though perhaps not to the end. */
bool target_run(Target *target, unsigned lane, Request *request, Error *error);

/* From now on turns end at once. Safe in any thread. */
void target_interrupt(Target *target);
bool target_is_interrupted(const Target *target);

/* The end of what a lane wrote to standard error: with MIRAGE_FRESH, also in runs. */
void target_read_errors(const Target *target, unsigned lane, Buffer *errors);
void target_clear_errors(Target *target, unsigned lane);

/* Sets the error to what the target did, followed by the last of those words. Returns false. */
bool target_blame(const Target *target, const char *deed, Error *error);

/* For a target of fresh runs: the first before a run, and the second to describe it afterwards. */
struct FreshRun;
void fresh_clear(Target *target, MirageVariant variant);
void fresh_collect(Target *target, MirageVariant variant, MirageResult result,
                   struct FreshRun *run);

#endif
