/* Hears the requests to stop: SIGINT, SIGTERM, SIGHUP, and a closed terminal or pipe. */
#ifndef MIRAGE_CLI_IO_STOP_H
#define MIRAGE_CLI_IO_STOP_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Stop {
    sigset_t signals;
    uint64_t requested; /* when, by `clock_nanos`, or 0 */
} Stop;

/* Blocks the signals, in this thread and those that it starts. Under nohup, hangups do not count.
 */
Stop stop_listen(void);

/* Waits for a request, for at most `nanos`, under a second. Returns whether there has been one.
 * A signal that comes a second after the first ends the process. */
bool stop_wait(Stop *stop, uint64_t nanos);

#endif
