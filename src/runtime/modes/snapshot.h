/* Runs main() again and again in one process, which it puts back as it was after each run. */
#ifndef MIRAGE_RUNTIME_MODES_SNAPSHOT_H
#define MIRAGE_RUNTIME_MODES_SNAPSHOT_H

#include "runtime/x86_64/syscall.h"

/* What the target does that rules a snapshot out from the start, or NULL. */
const char *mirage_snapshot_obstacle(void);

/* In the server, also in one that forks for each run: both kinds then see the same addresses. */
void mirage_snapshot_start(void);

/* In a run process. Returns once for each run of a main(). For a harness it returns without
 * beginning a run: at once, and again after each run that fails or exits. */
void mirage_snapshot_serve(void);

/* Makes a call as if the current run had. */
long mirage_snapshot_make_call(SystemCall *call);

/* In the handler in which the snapshot was taken: has its call made when that returns. */
void mirage_snapshot_repeat_call(const SystemCall *call);

#endif
