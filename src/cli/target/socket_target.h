/* Settles how a target is run that gets its input through a socket. */
#ifndef MIRAGE_CLI_TARGET_SOCKET_TARGET_H
#define MIRAGE_CLI_TARGET_SOCKET_TARGET_H

#include "cli/options/options.h"
#include "executor/options.h"

/* Completes `options` for --listen or --connect. For --real-socket or --gdb it also moves this
 * process to a private network. */
bool socket_target_settle(ExecutorOptions *options, const Arguments *arguments, Error *error);

#endif
