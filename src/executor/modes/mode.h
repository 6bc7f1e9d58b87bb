/* One way in which an executor has a target make its runs: a row of the table in modes.c. */
#ifndef MIRAGE_EXECUTOR_MODES_MODE_H
#define MIRAGE_EXECUTOR_MODES_MODE_H

#include "executor/run_queue.h"

/* Any function may be NULL. A mode without them only hands its batches to the servers. */
typedef struct ExecutorMode {
    const char *name; /* for people */

    /* It is recognised by this kind in the lane of a server that is ready. */
    MirageKind kind;
    /* For programs that mirage-cc did not build: whether this is one of the mode's, and the helper
     * that is executed in its place, with its arguments, and is a server like any other. */
    bool (*recognises)(const char *path);
    const char *launcher;

    /* Called once the source variant's server is ready. Returns the state that the others get. */
    void *(*start)(Servers *servers);
    /* Takes the place of `run_queue_execute`. */
    bool (*run)(void *state, RunQueue *queue, MirageVariant variant, RunRequest request,
                Error *error);
    /* Asked after the start and after each batch. Returns NULL, or an allocated reason why the
     * servers have given way to `modes_fallback`. */
    char *(*find_failure)(void *state);
    void (*stop)(void *state);

    /* As `executor_has_variants`, and so on. */
    bool has_variants, keeps_state, crashes_are_costly;
} ExecutorMode;

#endif
