/* The mode that runs main() again and again in one restored process. It compares a sample of those
 * runs with new processes, and gives way to fork if they differ. See ExecutorMode for the
 * functions. */
#ifndef MIRAGE_EXECUTOR_MODES_MODE_SNAPSHOT_H
#define MIRAGE_EXECUTOR_MODES_MODE_SNAPSHOT_H

#include "executor/run_queue.h"

/* The caller frees the state. */
void *mode_snapshot_start(Servers *servers);
bool mode_snapshot_run(void *state, RunQueue *queue, MirageVariant variant, RunRequest request,
                       Error *error);
char *mode_snapshot_find_failure(void *state);

#endif
