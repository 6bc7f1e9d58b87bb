#include "cluster/journal.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/rng.h"
#include "base/text.h"

#include <stdio.h>

/* Well within the time after which the server forgets a reader. */
#define RESEEK_NANOS (120 * NANOS_PER_SECOND)
#define SOUND UINT32_MAX

struct Journal {
    Streams *streams;
    Consumer consumer;
    uint64_t sequence, time; /* of the last message that was read */
    uint64_t pulled;         /* when */
    uint64_t refused;
    bool caught_up;

    /* By a key's hash: SOUND, or the place in `damaged`, plus 1, of the message that squats there.
     */
    Map stored;
    LIST(uint64_t) damaged;
    Map sent;   /* keys, on this connection */
    Map donors; /* by build and outcome */

    Message batch[LOG_BATCH];
    size_t next, count;
    Record record;
    Buffer content, body;
};

typedef struct PartKey {
    char text[64];
} PartKey;

/* By offset, so that hosts need not agree on the size of a part. */
static PartKey part_key(const Record *record, size_t offset) {
    PartKey key;
    snprintf(key.text, sizeof key.text, "%s.%zu", record->hash.text, offset);
    return key;
}

static uint64_t hash_key(const char *key) {
    return hash_bytes(text_bytes(key));
}

static uint64_t donor_key(uint64_t build, uint32_t outcome) {
    return rng_mix(build) + outcome;
}

Journal *journal_new(void) {
    return memory_new(1, sizeof(Journal));
}

static void drop_batch(Journal *journal) {
    for (size_t i = 0; i < journal->count; i++)
        message_free(&journal->batch[i]);
    journal->next = journal->count = 0;
}

static void forget_log(Journal *journal) {
    drop_batch(journal);
    map_free(&journal->stored);
    map_free(&journal->donors);
    journal->damaged.count = 0;
    journal->sequence = 0;
}

void journal_detach(Journal *journal) {
    if (journal->streams)
        streams_release(journal->streams, &journal->consumer);
    drop_batch(journal);
    map_free(&journal->sent);
    journal->caught_up = false;
    journal->streams = NULL;
}

void journal_free(Journal *journal) {
    if (!journal)
        return;
    journal_detach(journal);
    forget_log(journal);
    free(journal->damaged.items);
    buffer_free(&journal->content);
    buffer_free(&journal->body);
    free(journal);
}

static bool seek(Journal *journal, uint64_t sequence, Error *error) {
    journal->pulled = clock_nanos();
    return streams_seek(journal->streams, &journal->consumer, sequence, error);
}

static bool pull(Journal *journal, Error *error) {
    drop_batch(journal);
    if (clock_nanos() - journal->pulled > RESEEK_NANOS &&
        !seek(journal, journal->sequence + 1, error))
        return false;
    journal->pulled = clock_nanos();
    return streams_pull(journal->streams, journal->batch, &journal->count, error);
}

/* A log that was replaced, or lost its end, may have grown past the same sequence again. The time
 * that the server stamped on the message tells them apart. */
bool journal_attach(Journal *journal, Streams *streams, Error *error) {
    journal->streams = streams;
    if (journal->sequence) {
        if (!seek(journal, journal->sequence, error) || !pull(journal, error))
            return false;
        journal->next = 1;
        if (journal->count && journal->batch[0].sequence == journal->sequence &&
            journal->batch[0].time == journal->time)
            return true;
    }
    forget_log(journal);
    return seek(journal, 1, error);
}

bool journal_lacks(const Journal *journal, RecordKey key) {
    uint64_t hash = hash_key(key.text);
    return map_get(&journal->stored, hash) != SOUND && !map_get(&journal->sent, hash);
}

bool journal_has_donor(const Journal *journal, uint64_t build, uint32_t outcome) {
    return map_get(&journal->donors, donor_key(build, outcome));
}

static bool put_parts(Streams *streams, const Record *record, Error *error) {
    size_t room = streams_room(streams, STREAM_PARTS);
    for (size_t offset = 0; offset < record->size; offset += room) {
        Bytes part = {record->content.data + offset, MIN(room, record->size - offset)};
        if (!streams_put(streams, STREAM_PARTS, part_key(record, offset).text, ANY_SEQUENCE, part,
                         error))
            return false;
    }
    /* Whoever sees the record must find its parts. */
    return streams_settle(streams, error);
}

static void note_donor(Journal *journal, const Record *record) {
    if (record->kind == RECORD_DONOR)
        *map_at(&journal->donors, donor_key(record->build, record->outcome)) = true;
}

bool journal_append(Journal *journal, RecordKey key, const Record *record, Error *error) {
    Streams *streams = journal->streams;
    if (!record_encode(record, streams_room(streams, STREAM_LOG), &journal->body) &&
        !put_parts(streams, record, error))
        return false;
    uint64_t hash = hash_key(key.text);
    uint32_t state = map_get(&journal->stored, hash);
    *map_at(&journal->sent, hash) = true;
    note_donor(journal, record);
    uint64_t replaces = state && state != SOUND ? journal->damaged.items[state - 1] : 0;
    return streams_put(streams, STREAM_LOG, key.text, replaces, buffer_bytes(&journal->body),
                       error);
}

/* Stops short at a part that is missing, or smaller than any sender would have cut it. */
static bool gather_parts(Streams *streams, Record *record, Buffer *content, Error *error) {
    content->size = 0;
    for (bool more = true; more && content->size < record->size;) {
        Message part;
        if (!streams_get(streams, STREAM_PARTS, part_key(record, content->size).text, &part, error))
            return false;
        more = part.body.size >= STREAMS_LEAST_ROOM;
        buffer_append(content, part.body);
        message_free(&part);
    }
    record->content = buffer_bytes(content);
    return true;
}

static bool open_record(Streams *streams, const char *key, Bytes body, Record *record,
                        Buffer *content, bool *sound, Error *error) {
    *sound = record_decode(record, key, body);
    if (*sound && !record->content.size && !gather_parts(streams, record, content, error))
        return false;
    *sound = *sound && record_verify(record);
    return true;
}

bool journal_look_up(Streams *streams, const char *key, Record *record, Buffer *content,
                     bool *sound, Error *error) {
    Message message = {0};
    *sound = false;
    if (!record_is_key(key))
        return true;
    bool ok = streams_get(streams, STREAM_LOG, key, &message, error) &&
              open_record(streams, key, message.body, record, content, sound, error);
    if (ok && *sound && record->content.data != content->data) {
        buffer_assign(content, record->content);
        record->content = buffer_bytes(content);
    }
    message_free(&message);
    return ok;
}

static void refuse(Journal *journal, const Message *message) {
    journal->refused++;
    if (!record_is_key(message->subject))
        return;
    uint64_t hash = hash_key(message->subject);
    LIST_ADD(&journal->damaged, message->sequence);
    *map_at(&journal->stored, hash) = (uint32_t)journal->damaged.count;
    *map_at(&journal->sent, hash) = false;
}

/* Leaves the message unread if the connection fails. */
static bool read_message(Journal *journal, const Message *message, bool *news, Error *error) {
    uint64_t hash = hash_key(message->subject);
    bool sound;
    if (!open_record(journal->streams, message->subject, message->body, &journal->record,
                     &journal->content, &sound, error))
        return false;
    *news = sound && map_get(&journal->stored, hash) != SOUND && !map_get(&journal->sent, hash);
    if (sound) {
        *map_at(&journal->stored, hash) = SOUND;
        note_donor(journal, &journal->record);
    } else {
        refuse(journal, message);
    }
    journal->sequence = message->sequence;
    journal->time = message->time;
    return true;
}

bool journal_read(Journal *journal, uint64_t until, const Record **record, Error *error) {
    *record = NULL;
    for (bool news = false; !news;) {
        if (journal->next == journal->count) {
            bool at_end = journal->count && !journal->batch[journal->count - 1].pending;
            drop_batch(journal);
            if (!at_end && clock_nanos() >= until)
                return true;
            if (!at_end && !pull(journal, error))
                return false;
            if (!journal->count) {
                journal->caught_up = true;
                return true;
            }
        }
        if (!read_message(journal, &journal->batch[journal->next++], &news, error))
            return false;
    }
    *record = &journal->record;
    return true;
}

bool journal_caught_up(const Journal *journal) {
    return journal->caught_up;
}

uint64_t journal_refused(const Journal *journal) {
    return journal->refused;
}
