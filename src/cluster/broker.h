/* One connection to a NATS server, and all that Mirage knows of libnats. For one thread.
 *
 * Every message of `broker_send` asks for an answer, and answers are received in order. After any
 * failure the connection is of no more use: it buffers nothing and does not come back by itself,
 * because whoever opens the next one knows best what is still to be sent. */
#ifndef MIRAGE_CLUSTER_BROKER_H
#define MIRAGE_CLUSTER_BROKER_H

#include "cluster/address.h"

#include <stdatomic.h>

typedef struct Broker Broker;

/* A server that is silent for this long counts as lost. */
#define BROKER_PATIENCE_MS 5000U

/* Of every thread that a connection starts, so that `top -H` shows what they cost. */
#define BROKER_THREAD_NAME "cluster"

#define NO_DEADLINE UINT64_MAX

/* Another thread may move `deadline`, a time of `clock_nanos`, at which every wait fails. It must
 * outlive the broker. Sets `refused` if the server is there, and trying again will not help. */
Broker *broker_open(const Address *address, const _Atomic uint64_t *deadline, bool *refused,
                    Error *error);
void broker_close(Broker *broker);

/* The most that the server takes in one message, with its headers. */
size_t broker_max_payload(const Broker *broker);

#define ANY_SEQUENCE UINT64_MAX

/* A stream stores the message only if the last one on its subject has the sequence `replaces`,
 * where 0 stands for none. */
bool broker_send(Broker *broker, const char *subject, uint64_t replaces, Bytes body, Error *error);

/* Sends an empty request that gets no answer, and may get lost. */
void broker_notify(Broker *broker, const char *subject);

/* As in HTTP. */
enum {
    CODE_NOT_FOUND = 404,
    CODE_TIMEOUT = 408,
    CODE_NO_RESPONDERS = 503
};

/* Starts as `{0}`. */
typedef struct Message {
    const char *subject;
    Bytes body;
    unsigned code; /* of a bare status, or 0 */
    /* Of a message from a stream, or 0. `pending` counts those that follow it. */
    uint64_t sequence, time, pending;
    void *handle; /* private */
} Message;

bool broker_receive(Broker *broker, Message *message, Error *error);

/* The last message that a stream has on `subject`, or else the code CODE_NOT_FOUND. */
bool broker_get(Broker *broker, const char *stream, const char *subject, Message *message,
                Error *error);

void message_free(Message *message);

#endif
