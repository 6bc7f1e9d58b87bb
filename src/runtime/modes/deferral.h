/* Lets main() run for as long as nothing that it does can depend on the input, so that the snapshot
 * is taken after the program has read its configuration and built its tables.
 *
 * The kernel shows the runtime each system call until then. The first one that is not deferrable
 * begins every run. */
#ifndef MIRAGE_RUNTIME_MODES_DEFERRAL_H
#define MIRAGE_RUNTIME_MODES_DEFERRAL_H

#include <stdbool.h>

/* Has `serve` called ahead of that call. It returns once for each run. Returns false if the system
 * cannot do that. */
bool mirage_deferral_start(void (*serve)(void));

#endif
