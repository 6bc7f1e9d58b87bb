/* Takes part in a folder through which instances of afl-fuzz share: DIR/NAME/queue/id:NNNNNN.
 * Publishes the campaign's entries in a queue of its own, and proposes what the others have in
 * their queues and crashes. One thread uses it. */
#ifndef MIRAGE_SYNC_AFL_SYNC_H
#define MIRAGE_SYNC_AFL_SYNC_H

#include "store/store.h"
#include "sync/peer_queue.h"

typedef struct AflSync AflSync;

/* Fails for what cannot be such a folder. Touches nothing. */
bool afl_sync_check(const char *folder, const Store *store, Error *error);

/* Makes the folder if need be. If the output folder lies directly in it, that is the instance;
 * otherwise the first of mirage, mirage-2, ... that is free. `store` and `peer_queue` must outlive
 * it. */
AflSync *afl_sync_open(const char *folder, const Store *store, PeerQueue *peer_queue, Error *error);

/* Works until about `deadline`, by `clock_nanos`. Trouble does not end the exchange: it adds a
 * message to `notices`, and the work is tried again later. */
void afl_sync_poll(AflSync *sync, uint64_t deadline, PathList *notices);

/* Publishes what is left, until about `deadline`. */
void afl_sync_close(AflSync *sync, uint64_t deadline, PathList *notices);

#endif
