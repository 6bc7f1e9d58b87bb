/* A campaign's four streams on a JetStream server. For one thread, and, like its broker, of no more
 * use after a failure. A `key` is what follows mirage.NAME.STREAM. in a subject. */
#ifndef MIRAGE_CLUSTER_STREAMS_H
#define MIRAGE_CLUSTER_STREAMS_H

#include "cluster/broker.h"

typedef struct Streams Streams;

typedef enum Stream {
    STREAM_LOG,   /* records, which every host reads in order */
    STREAM_PARTS, /* the pieces of what is too large for a record */
    STREAM_HOSTS, /* each host's last figures */
    STREAM_LIVE   /* each host's last heartbeat, until the server lets it expire */
} Stream;

#define LIVE_SECONDS 10U
/* With this many messages in a pull, bounds the memory that a reader needs. */
#define LOG_MAX_BODY (64U << 10)
#define LOG_BATCH 128U
/* No server with less is accepted. */
#define STREAMS_LEAST_ROOM 896U

/* With `create`, makes the streams that are missing; those that exist keep their settings. The
 * other arguments are those of `broker_open`, and `address` must outlive the streams too. */
Streams *streams_open(const Address *address, bool create, const _Atomic uint64_t *deadline,
                      bool *refused, Error *error);
void streams_close(Streams *streams);

/* The largest body that a message in this stream may have. */
size_t streams_room(const Streams *streams, Stream stream);

/* Does not wait until the message is stored. It is no failure if another has got there first, so
 * that `replaces` (see `broker_send`) does not hold. */
bool streams_put(Streams *streams, Stream stream, const char *key, uint64_t replaces, Bytes body,
                 Error *error);
/* Waits until all that was put is stored. All of the following do so first. */
bool streams_settle(Streams *streams, Error *error);

/* A key's last message, or else the code CODE_NOT_FOUND. */
bool streams_get(Streams *streams, Stream stream, const char *key, Message *message, Error *error);

/* Adds the keys that have a message and match `pattern`, which may hold NATS's wildcards. */
bool streams_list(Streams *streams, Stream stream, const char *pattern, PathList *keys,
                  Error *error);

bool streams_remove(Streams *streams, Stream stream, const char *key, Error *error);

/* What the server keeps for a reader of the log. It outlives the connection. Starts as `{0}`. */
typedef struct Consumer {
    char name[128];
} Consumer;

/* Makes `streams_pull` go on from the log's message of this sequence, or the next that exists.
 * Replaces `consumer`, which may be of an earlier connection. */
bool streams_seek(Streams *streams, Consumer *consumer, uint64_t sequence, Error *error);

/* Asks the server to delete `consumer`. May be repeated, and called after a failure. */
void streams_release(Streams *streams, const Consumer *consumer);

/* Gets the log's next messages, if there are any, with their keys in place of their subjects. The
 * caller frees `count` of them either way. Fails if the last call is many minutes ago. */
bool streams_pull(Streams *streams, Message messages[LOG_BATCH], size_t *count, Error *error);

#endif
