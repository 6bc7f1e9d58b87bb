#include "sync/peer_queue.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Proposal {
    Bytes input; /* owned */
    uint64_t hash;
    EntryOrigin origin;
    unsigned borrower;
} Proposal;

struct PeerQueue {
    size_t max_input;
    atomic_size_t unlent; /* the last so many proposals */

    pthread_mutex_t lock;
    Proposal proposals[PEER_QUEUE_MAX_PROPOSALS];
    size_t proposal_count, proposal_bytes;
    LIST(SavedEntry) entries;
    Map known; /* the entries' hashes */
};

PeerQueue *peer_queue_new(size_t max_input) {
    PeerQueue *queue = memory_new(1, sizeof *queue);
    queue->max_input = max_input;
    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

void peer_queue_free(PeerQueue *queue) {
    for (size_t i = 0; i < queue->proposal_count; i++)
        free((void *)queue->proposals[i].input.data);
    free(queue->entries.items);
    map_free(&queue->known);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

size_t peer_queue_max_input(const PeerQueue *queue) {
    return queue->max_input;
}

static const Proposal *find_proposal(const PeerQueue *queue, uint64_t hash) {
    for (size_t i = 0; i < queue->proposal_count; i++)
        if (queue->proposals[i].hash == hash)
            return &queue->proposals[i];
    return NULL;
}

static ProposalResult add_proposal(PeerQueue *queue, Bytes input, uint64_t hash,
                                   EntryOrigin origin) {
    if (map_get(&queue->known, hash) || find_proposal(queue, hash))
        return PROPOSAL_TAKEN;
    if (queue->proposal_count == PEER_QUEUE_MAX_PROPOSALS ||
        (queue->proposal_count && queue->proposal_bytes + input.size > PEER_QUEUE_MAX_BYTES))
        return PROPOSAL_FULL;
    queue->proposals[queue->proposal_count++] = (Proposal){
        .input = {memory_copy(input.data, input.size), input.size}, .hash = hash, .origin = origin};
    queue->proposal_bytes += input.size;
    queue->unlent++;
    return PROPOSAL_TAKEN;
}

ProposalResult peer_queue_propose(PeerQueue *queue, Bytes input, EntryOrigin origin) {
    if (input.size > queue->max_input)
        return PROPOSAL_TOO_LARGE;
    uint64_t hash = hash_bytes(input);
    pthread_mutex_lock(&queue->lock);
    ProposalResult result = add_proposal(queue, input, hash, origin);
    pthread_mutex_unlock(&queue->lock);
    return result;
}

size_t peer_queue_waiting(PeerQueue *queue, EntryOrigin origin) {
    size_t count = 0;
    pthread_mutex_lock(&queue->lock);
    for (size_t i = 0; i < queue->proposal_count; i++)
        count += queue->proposals[i].origin == origin;
    pthread_mutex_unlock(&queue->lock);
    return count;
}

bool peer_queue_entry(PeerQueue *queue, size_t index, SavedEntry *entry) {
    pthread_mutex_lock(&queue->lock);
    bool exists = index < queue->entries.count;
    if (exists)
        *entry = queue->entries.items[index];
    pthread_mutex_unlock(&queue->lock);
    return exists;
}

bool peer_queue_borrow(PeerQueue *queue, unsigned worker, Bytes *input) {
    if (!queue->unlent)
        return false;
    pthread_mutex_lock(&queue->lock);
    bool exists = queue->unlent;
    if (exists) {
        Proposal *proposal = &queue->proposals[queue->proposal_count - queue->unlent--];
        proposal->borrower = worker;
        *input = proposal->input;
    }
    pthread_mutex_unlock(&queue->lock);
    return exists;
}

void peer_queue_judged(PeerQueue *queue, unsigned worker) {
    pthread_mutex_lock(&queue->lock);
    size_t kept = 0, lent = queue->proposal_count - queue->unlent;
    for (size_t i = 0; i < queue->proposal_count; i++) {
        const Proposal *proposal = &queue->proposals[i];
        if (i < lent && proposal->borrower == worker) {
            queue->proposal_bytes -= proposal->input.size;
            free((void *)proposal->input.data);
        } else {
            queue->proposals[kept++] = *proposal;
        }
    }
    queue->proposal_count = kept;
    pthread_mutex_unlock(&queue->lock);
}

EntryOrigin peer_queue_announce(PeerQueue *queue, SavedEntry entry) {
    uint64_t hash = hash_bytes(entry.input);
    pthread_mutex_lock(&queue->lock);
    const Proposal *proposal = find_proposal(queue, hash);
    if (proposal)
        entry.origin = proposal->origin;
    *map_at(&queue->known, hash) = 1;
    LIST_ADD(&queue->entries, entry);
    pthread_mutex_unlock(&queue->lock);
    return entry.origin;
}
