/* Where a campaign meets its peers: they propose inputs, and read the entries that it has saved.
 * Safe to use from many threads at once.
 *
 * A proposal is untrusted. One worker runs it, and it becomes an entry only if its trace is new, or
 * a finding if it fails. Either way the port then forgets it. */
#ifndef MIRAGE_SYNC_PORT_H
#define MIRAGE_SYNC_PORT_H

#include "base/buffer.h"

typedef struct Port Port;

/* Bounds the memory that peers can take. One proposal of any allowed size always fits. */
#define PORT_MAX_PROPOSALS 512U
#define PORT_MAX_BYTES (16U << 20)

typedef enum Origin {
    ORIGIN_RESUMED, /* in the output folder at the start */
    ORIGIN_LOCAL,   /* a seed, or a worker's find */
    ORIGIN_CLUSTER,
    ORIGIN_AFL
} Origin;

/* `input` lives as long as the campaign. */
typedef struct Saved {
    Bytes input;
    Origin origin;
} Saved;

typedef enum Receipt {
    RECEIPT_TAKEN, /* also if it is an entry already, or is waiting */
    RECEIPT_FULL,  /* propose it again later */
    RECEIPT_TOO_LARGE
} Receipt;

Port *port_new(size_t max_input);
void port_free(Port *port);

/* For peers. */

size_t port_max_input(const Port *port);

/* Copies `input`, and never waits. */
Receipt port_propose(Port *port, Bytes input, Origin origin);

/* How many of one origin's proposals are yet to be judged. At 0, all that were new are saved. */
size_t port_waiting(Port *port, Origin origin);

/* The entries in the order in which they were saved, each once. False if there is none at `index`
 * yet. */
bool port_entry(Port *port, size_t index, Saved *entry);

/* For the campaign. */

/* Lends a proposal to a worker, until `port_judged`. Returns false, cheaply, if none is free. */
bool port_borrow(Port *port, unsigned worker, Bytes *input);
/* Frees all that the worker has borrowed. */
void port_judged(Port *port, unsigned worker);

/* Adds an entry that is in the output folder, and is not copied. If it is a proposal, it gets that
 * one's origin. Returns the origin that it got. */
Origin port_announce(Port *port, Saved entry);

#endif
