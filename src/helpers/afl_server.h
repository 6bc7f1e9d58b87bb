/* Starts the fork server of a binary that AFL++ built, and talks to it. For the bridge alone. */
#ifndef MIRAGE_HELPERS_AFL_SERVER_H
#define MIRAGE_HELPERS_AFL_SERVER_H

#include "abi/mutation.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct AflServer {
    pid_t process;
    int commands, replies;
    uint32_t map_size; /* of its counters alone */
    bool has_maxima;   /* the table of IJON_MAX follows those */
    bool shares_input; /* it reads its input from memory, and no file */
} AflServer;

/* Returns after the handshake, which may fill `tokens`. Otherwise the program has ended, and
 * `ending` says how, as `waitpid` does. Exits if the handshake makes no sense. */
bool afl_server_start(AflServer *server, char *const *argv, bool silent, MirageTokens *tokens,
                      int *ending);

/* Each returns false if the server is gone. */
bool afl_server_begin_run(const AflServer *server, pid_t *child);
bool afl_server_end_run(const AflServer *server, int *ending);

#endif
