#include "sync/port.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Proposal {
    Bytes input; /* owned */
    uint64_t hash;
    Origin origin;
    unsigned borrower;
} Proposal;

struct Port {
    size_t max_input;
    atomic_size_t unlent; /* the last so many proposals */

    pthread_mutex_t lock;
    Proposal proposals[PORT_MAX_PROPOSALS];
    size_t proposal_count, proposal_bytes;
    LIST(Saved) entries;
    Map known; /* the entries' hashes */
};

Port *port_new(size_t max_input) {
    Port *port = memory_new(1, sizeof *port);
    port->max_input = max_input;
    pthread_mutex_init(&port->lock, NULL);
    return port;
}

void port_free(Port *port) {
    for (size_t i = 0; i < port->proposal_count; i++)
        free((void *)port->proposals[i].input.data);
    free(port->entries.items);
    map_free(&port->known);
    pthread_mutex_destroy(&port->lock);
    free(port);
}

size_t port_max_input(const Port *port) {
    return port->max_input;
}

static const Proposal *find_proposal(const Port *port, uint64_t hash) {
    for (size_t i = 0; i < port->proposal_count; i++)
        if (port->proposals[i].hash == hash)
            return &port->proposals[i];
    return NULL;
}

static Receipt add_proposal(Port *port, Bytes input, uint64_t hash, Origin origin) {
    if (map_get(&port->known, hash) || find_proposal(port, hash))
        return RECEIPT_TAKEN;
    if (port->proposal_count == PORT_MAX_PROPOSALS ||
        (port->proposal_count && port->proposal_bytes + input.size > PORT_MAX_BYTES))
        return RECEIPT_FULL;
    port->proposals[port->proposal_count++] = (Proposal){
        .input = {memory_copy(input.data, input.size), input.size}, .hash = hash, .origin = origin};
    port->proposal_bytes += input.size;
    port->unlent++;
    return RECEIPT_TAKEN;
}

Receipt port_propose(Port *port, Bytes input, Origin origin) {
    if (input.size > port->max_input)
        return RECEIPT_TOO_LARGE;
    uint64_t hash = hash_bytes(input);
    pthread_mutex_lock(&port->lock);
    Receipt receipt = add_proposal(port, input, hash, origin);
    pthread_mutex_unlock(&port->lock);
    return receipt;
}

size_t port_waiting(Port *port, Origin origin) {
    size_t count = 0;
    pthread_mutex_lock(&port->lock);
    for (size_t i = 0; i < port->proposal_count; i++)
        count += port->proposals[i].origin == origin;
    pthread_mutex_unlock(&port->lock);
    return count;
}

bool port_entry(Port *port, size_t index, Saved *entry) {
    pthread_mutex_lock(&port->lock);
    bool exists = index < port->entries.count;
    if (exists)
        *entry = port->entries.items[index];
    pthread_mutex_unlock(&port->lock);
    return exists;
}

bool port_borrow(Port *port, unsigned worker, Bytes *input) {
    if (!port->unlent)
        return false;
    pthread_mutex_lock(&port->lock);
    bool exists = port->unlent;
    if (exists) {
        Proposal *proposal = &port->proposals[port->proposal_count - port->unlent--];
        proposal->borrower = worker;
        *input = proposal->input;
    }
    pthread_mutex_unlock(&port->lock);
    return exists;
}

void port_judged(Port *port, unsigned worker) {
    pthread_mutex_lock(&port->lock);
    size_t kept = 0, lent = port->proposal_count - port->unlent;
    for (size_t i = 0; i < port->proposal_count; i++) {
        const Proposal *proposal = &port->proposals[i];
        if (i < lent && proposal->borrower == worker) {
            port->proposal_bytes -= proposal->input.size;
            free((void *)proposal->input.data);
        } else {
            port->proposals[kept++] = *proposal;
        }
    }
    port->proposal_count = kept;
    pthread_mutex_unlock(&port->lock);
}

Origin port_announce(Port *port, Saved entry) {
    uint64_t hash = hash_bytes(entry.input);
    pthread_mutex_lock(&port->lock);
    const Proposal *proposal = find_proposal(port, hash);
    if (proposal)
        entry.origin = proposal->origin;
    *map_at(&port->known, hash) = 1;
    LIST_ADD(&port->entries, entry);
    pthread_mutex_unlock(&port->lock);
    return entry.origin;
}
