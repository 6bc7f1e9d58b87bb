/* Turns a pcap or pcapng file, which is untrusted, into inputs: one for each conversation, with the
 * messages that the target would get in it. */
#ifndef MIRAGE_STORE_CAPTURE_CAPTURE_H
#define MIRAGE_STORE_CAPTURE_CAPTURE_H

#include "abi/channel.h"
#include "base/buffer.h"
#include "base/error.h"

#define CAPTURE_MAX_CONVERSATIONS 4096U
/* Of all payloads together. Reading stops there. */
#define CAPTURE_MAX_BYTES (256U << 20)

/* These go by the first bytes, which only a regular file is asked for. */
bool capture_is_one(const char *path);
bool capture_is_content(Bytes content);

typedef struct CaptureReading {
    const MirageEndpoint *endpoint;
    size_t limit; /* an input ends before the message that would make it larger */
    void (*take)(void *context, Bytes input);
    void *context;
} CaptureReading;

/* Takes the conversations on the endpoint's port, or if there are none, all of its transport. Those
 * of TCP serve for a Unix socket. A damaged end is left out. Fails if that leaves no input. */
bool capture_read(const char *path, const CaptureReading *reading, Error *error);

/* The same for one in memory, which an error calls `name`. */
bool capture_read_content(const char *name, Bytes content, const CaptureReading *reading,
                          Error *error);

#endif
