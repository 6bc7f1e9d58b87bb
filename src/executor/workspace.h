/* The places of one target: its scratch folder, where it runs, its input, and what it may write. */
#ifndef MIRAGE_EXECUTOR_WORKSPACE_H
#define MIRAGE_EXECUTOR_WORKSPACE_H

#include "base/file.h"
#include "executor/executor.h"
#include "executor/janitor.h"
#include "executor/scratch.h"

/* All paths are absolute. */
typedef struct Workspace {
    Scratch scratch;
    Janitor janitor;
    char *folder, *input;
    bool shares_input; /* it lies outside the scratch folder, and other executors write it too */
    int rules;         /* for `containment_enter` */
    int lock;
} Workspace;

/* The caller closes it either way. */
bool workspace_open(Workspace *workspace, const Surroundings *surroundings, Error *error);
void workspace_close(Workspace *workspace);

/* Adds the real paths outside the scratch folder at which the target may write. */
bool workspace_list_writable(const Surroundings *surroundings, PathList *writable, Error *error);

/* For a shared input. Returns false, without waiting, if another executor is using it. */
bool workspace_try_lock(Workspace *workspace);
void workspace_unlock(Workspace *workspace);

#endif
