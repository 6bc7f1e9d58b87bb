/* The places of one target: its scratch folder, where it runs, its input, and what it may write. */
#ifndef MIRAGE_CONTAINMENT_WORKSPACE_H
#define MIRAGE_CONTAINMENT_WORKSPACE_H

#include "base/file.h"
#include "containment/cleanup_process.h"
#include "containment/mounts.h"
#include "containment/scratch.h"
#include "containment/surroundings.h"

/* Of the input's file, before any extension, unless the user has chosen one. */
#define INPUT_NAME "input"

/* All paths are absolute. */
typedef struct Workspace {
    Scratch scratch;
    CleanupProcess cleanup;
    Mounts mounts;
    char *folder, *input;
    PathList writable; /* the real paths that the user lets it write */
    /* /tmp and its like: private copies if possible, and writable in any case. */
    PathList temporary;
    PathList links;     /* in and above the scratch folder: each one's path, then its content */
    PathList leftovers; /* real files that runs leave, for want of a private copy */
    bool allow_network, has_own_network;
    bool guards_all_sockets; /* not only TCP's; may be set once it is open */
    /* Other executors write its input or another of its files too, and `shared` names that. */
    bool shares_input;
    const char *shared;
    int lock;
} Workspace;

/* `argv` is the target's command. The caller closes the workspace either way. */
bool workspace_open(Workspace *workspace, const Surroundings *surroundings, char *const *argv,
                    Error *error);
void workspace_close(Workspace *workspace);

/* Makes the links that clearing the scratch folder has removed. */
void workspace_make_links(const Workspace *workspace);

/* Puts the calling process in its folder, and contains it for good. Only makes system calls. */
bool workspace_enter(Workspace *workspace);

typedef enum WriteAccess {
    ACCESS_DENIED,
    ACCESS_GRANTED, /* in the scratch folder, or by the user */
    ACCESS_PRIVATE,
    ACCESS_SHARED /* in a temporary folder of which no copy could be made */
} WriteAccess;

/* What becomes of a write at a real path, by the process that entered last. */
WriteAccess workspace_access(const Workspace *workspace, const char *path);

/* For a shared file. Returns false, without waiting, if another executor is using it. */
bool workspace_try_lock(Workspace *workspace);
void workspace_unlock(Workspace *workspace);

#endif
