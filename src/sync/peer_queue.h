/* Where a campaign meets its peers: they propose inputs, and read the entries that it has saved.
 * Safe to use from many threads at once.
 *
 * A proposal is untrusted. One worker runs it, and it becomes an entry only if its trace is new, or
 * a finding if it fails. Either way the peer queue then forgets it. */
#ifndef MIRAGE_SYNC_PEER_QUEUE_H
#define MIRAGE_SYNC_PEER_QUEUE_H

#include "base/buffer.h"

typedef struct PeerQueue PeerQueue;

/* Bounds the memory that peers can take. One proposal of any allowed size always fits. */
#define PEER_QUEUE_MAX_PROPOSALS 512U
#define PEER_QUEUE_MAX_BYTES (16U << 20)

typedef enum EntryOrigin {
    ORIGIN_RESUMED, /* in the output folder at the start */
    ORIGIN_LOCAL,   /* a seed, or a worker's find */
    ORIGIN_CLUSTER,
    ORIGIN_AFL
} EntryOrigin;

/* `input` lives as long as the campaign. */
typedef struct SavedEntry {
    Bytes input;
    EntryOrigin origin;
} SavedEntry;

typedef enum ProposalResult {
    PROPOSAL_TAKEN, /* also if it is an entry already, or is waiting */
    PROPOSAL_FULL,  /* propose it again later */
    PROPOSAL_TOO_LARGE
} ProposalResult;

PeerQueue *peer_queue_new(size_t max_input);
void peer_queue_free(PeerQueue *queue);

/* For peers. */

size_t peer_queue_max_input(const PeerQueue *queue);

/* Copies `input`, and never waits. */
ProposalResult peer_queue_propose(PeerQueue *queue, Bytes input, EntryOrigin origin);

/* How many of one origin's proposals are yet to be judged. At 0, all that were new are saved. */
size_t peer_queue_waiting(PeerQueue *queue, EntryOrigin origin);

/* The entries in the order in which they were saved, each once. False if there is none at `index`
 * yet. */
bool peer_queue_entry(PeerQueue *queue, size_t index, SavedEntry *entry);

/* For the campaign. */

/* Lends a proposal to a worker, until `peer_queue_judged`. Returns false, cheaply, if none is free.
 */
bool peer_queue_borrow(PeerQueue *queue, unsigned worker, Bytes *input);
/* Frees all that the worker has borrowed. */
void peer_queue_judged(PeerQueue *queue, unsigned worker);

/* Adds an entry that is in the output folder, and is not copied. If it is a proposal, it gets that
 * one's origin. Returns the origin that it got. */
EntryOrigin peer_queue_announce(PeerQueue *queue, SavedEntry entry);

#endif
