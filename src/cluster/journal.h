/* A cluster's log as one host sees it: appends records, reads and verifies those of others, and
 * knows which the server has. It outlives connections. For one thread.
 *
 * Only what was read back counts as stored for good. So after a crash of the server, or on a new
 * one, `journal_lacks` names exactly what must be sent again. */
#ifndef MIRAGE_CLUSTER_JOURNAL_H
#define MIRAGE_CLUSTER_JOURNAL_H

#include "cluster/record.h"
#include "cluster/streams.h"

typedef struct Journal Journal;

Journal *journal_new(void);
void journal_free(Journal *journal);

/* Precedes reading and appending. Goes on from the last record that was read, or from the start if
 * the server no longer has that one. */
bool journal_attach(Journal *journal, Streams *streams, Error *error);
/* Precedes closing the streams. */
void journal_detach(Journal *journal);

bool journal_lacks(const Journal *journal, RecordKey key);

/* Whether any host of this build has sent a donor for the outcome. */
bool journal_has_donor(const Journal *journal, uint64_t build, uint32_t outcome);

/* Does not wait for the server's answer: `streams_settle` does. Replaces a damaged record. */
bool journal_append(Journal *journal, RecordKey key, const Record *record, Error *error);

/* Points `record` to the next one that is sound and news, until the next call, or to NULL if there
 * is none for now. After `until`, a time of `clock_nanos`, it asks the server for no more. */
bool journal_read(Journal *journal, uint64_t until, const Record **record, Error *error);

/* Whether, since it was attached, reading has come to the log's end. */
bool journal_caught_up(const Journal *journal);

/* The messages that were read and refused. */
uint64_t journal_refused(const Journal *journal);

/* Gets one record out of turn, without a journal. Sets `sound` if it exists and is so; its content
 * is then in `content`. */
bool journal_look_up(Streams *streams, const char *key, Record *record, Buffer *content,
                     bool *sound, Error *error);

#endif
