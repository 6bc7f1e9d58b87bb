/* Spares a snapshot's runs ASan's last act, which is to unpoison every global of every image. That
 * takes longer than a short run, and the snapshot would only undo it. */
#ifndef MIRAGE_RUNTIME_SNAPSHOT_ASAN_GLOBALS_H
#define MIRAGE_RUNTIME_SNAPSHOT_ASAN_GLOBALS_H

#include <stdbool.h>

/* In a run process, before the snapshot. */
void mirage_asan_globals_keep(void);

/* Whether the run has gone on with poison that a new process would have lost by now. */
bool mirage_asan_globals_were_kept(void);

#endif
