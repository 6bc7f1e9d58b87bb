/* Tells a server's failure that only the runtime's stand-in for its socket brings about, such as a
 * wait for a clock that stands still, from a bug. */
#ifndef MIRAGE_REPLAY_REAL_SOCKET_CHECK_H
#define MIRAGE_REPLAY_REAL_SOCKET_CHECK_H

#include "executor/options.h"

/* What a run of this input needs on top of its timeout if the socket is real. */
unsigned real_socket_extra_ms(Bytes input);

/* Whether a target that has the stand-in passes each of a few runs over a real socket, in a network
 * of its own, and fails again with the stand-in in as much time. False if that cannot be tried. */
bool real_socket_check_passes(const ExecutorOptions *options, Bytes input);

#endif
