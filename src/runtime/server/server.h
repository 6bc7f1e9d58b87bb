/* Keeps the started target untouched, and forks a run process whenever there is work and none
 * alive. */
#ifndef MIRAGE_RUNTIME_SERVER_SERVER_H
#define MIRAGE_RUNTIME_SERVER_SERVER_H

#include "runtime/base/runtime.h"

/* Becomes the server. Returns in each run process. */
void mirage_server_run(void);

/* Whether a fork would leave threads behind. */
bool mirage_server_has_threads(void);

/* From now on this lane forks for each run. A harness's only gives up its rescue. The reason is
 * `what` followed by `detail`. */
void mirage_server_fall_back(const char *what, const char *detail);

#endif
