/* The format of a message in a cluster's log, which docs/cluster.md describes. */
#ifndef MIRAGE_CLUSTER_RECORD_H
#define MIRAGE_CLUSTER_RECORD_H

#include "base/hash.h"

typedef enum RecordKind {
    RECORD_ENTRY = 1,
    RECORD_DONOR,
    RECORD_FINDING, /* the input of a bug */
    RECORD_BUG      /* what a host knows of it, in JSON */
} RecordKind;

#define RECORD_HEAD_BYTES 50U

typedef struct Record {
    RecordKind kind;
    uint64_t build;   /* of its sender */
    uint32_t outcome; /* that a donor takes in that build */
    HashName hash;    /* of the whole content */
    size_t size;      /* of the same */
    Bytes content;    /* empty if it is kept in parts */
} Record;

/* Where a record belongs: input.HASH, or bug.HASH. */
typedef struct RecordKey {
    char text[48];
} RecordKey;

#define BUG_KEYS "bug.*"

RecordKey record_input_key(HashName hash);
/* One for each input of each bug, whoever reports it. */
RecordKey record_bug_key(const char *id, HashName input);
bool record_is_key(const char *text);

Record record_of(RecordKind kind, uint64_t build, Bytes content);

/* Replaces `body`. Leaves the content out if it would be larger than `room`, and returns false. */
bool record_encode(const Record *record, size_t room, Buffer *body);

/* `key` and `body` are untrusted. The content points into `body`, and is yet to be verified. */
bool record_decode(Record *record, const char *key, Bytes body);

/* Whether the content has the size and the hash that the record claims. */
bool record_verify(const Record *record);

/* Whether `text` is a hash as `hash_name` writes it. If so, copies it. */
bool record_read_hash(Bytes text, HashName *hash);

#endif
