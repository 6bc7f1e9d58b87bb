/* A cluster's log as one host sees it: appends records, reads and verifies those of others, and
 * knows which the server has. It outlives connections. For one thread.
 *
 * Only what was read back counts as stored for good. So after a crash of the server, or on a new
 * one, `shared_log_lacks` names exactly what must be sent again. */
#ifndef MIRAGE_CLUSTER_SHARED_LOG_H
#define MIRAGE_CLUSTER_SHARED_LOG_H

#include "cluster/record.h"
#include "cluster/streams.h"

typedef struct SharedLog SharedLog;

SharedLog *shared_log_new(void);
void shared_log_free(SharedLog *log);

/* Precedes reading and appending. Goes on from the last record that was read, or from the start if
 * the server no longer has that one. */
bool shared_log_attach(SharedLog *log, Streams *streams, Error *error);
/* Precedes closing the streams. */
void shared_log_detach(SharedLog *log);

bool shared_log_lacks(const SharedLog *log, RecordKey key);

/* Whether any host of this build has sent a donor for the outcome. */
bool shared_log_has_donor(const SharedLog *log, uint64_t build, uint32_t outcome);

/* Does not wait for the server's answer: `streams_settle` does. Replaces a damaged record. */
bool shared_log_append(SharedLog *log, RecordKey key, const Record *record, Error *error);

/* Points `record` to the next one that is sound and news, until the next call, or to NULL if there
 * is none for now. After `until`, a time of `clock_nanos`, it asks the server for no more. */
bool shared_log_read(SharedLog *log, uint64_t until, const Record **record, Error *error);

/* Whether, since it was attached, reading has come to the log's end. */
bool shared_log_caught_up(const SharedLog *log);

/* The messages that were read and refused. */
uint64_t shared_log_refused(const SharedLog *log);

/* Gets one record out of turn, without a shared log. Sets `sound` if it exists and is so; its
 * content is then in `content`. */
bool shared_log_look_up(Streams *streams, const char *key, Record *record, Buffer *content,
                        bool *sound, Error *error);

#endif
