#include "cluster/shared_log.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/rng.h"
#include "base/text.h"

#include <stdio.h>

/* Well within the time after which the server forgets a reader. */
#define RESEEK_NANOS (120 * NANOS_PER_SECOND)
#define SOUND UINT32_MAX

struct SharedLog {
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

SharedLog *shared_log_new(void) {
    return memory_new(1, sizeof(SharedLog));
}

static void drop_batch(SharedLog *log) {
    for (size_t i = 0; i < log->count; i++)
        message_free(&log->batch[i]);
    log->next = log->count = 0;
}

static void forget_log(SharedLog *log) {
    drop_batch(log);
    map_free(&log->stored);
    map_free(&log->donors);
    log->damaged.count = 0;
    log->sequence = 0;
}

void shared_log_detach(SharedLog *log) {
    if (log->streams)
        streams_release(log->streams, &log->consumer);
    drop_batch(log);
    map_free(&log->sent);
    log->caught_up = false;
    log->streams = NULL;
}

void shared_log_free(SharedLog *log) {
    if (!log)
        return;
    shared_log_detach(log);
    forget_log(log);
    free(log->damaged.items);
    buffer_free(&log->content);
    buffer_free(&log->body);
    free(log);
}

static bool seek(SharedLog *log, uint64_t sequence, Error *error) {
    log->pulled = clock_nanos();
    return streams_seek(log->streams, &log->consumer, sequence, error);
}

static bool pull(SharedLog *log, Error *error) {
    drop_batch(log);
    if (clock_nanos() - log->pulled > RESEEK_NANOS && !seek(log, log->sequence + 1, error))
        return false;
    log->pulled = clock_nanos();
    return streams_pull(log->streams, log->batch, &log->count, error);
}

/* A log that was replaced, or lost its end, may have grown past the same sequence again. The time
 * that the server stamped on the message tells them apart. */
bool shared_log_attach(SharedLog *log, Streams *streams, Error *error) {
    log->streams = streams;
    if (log->sequence) {
        if (!seek(log, log->sequence, error) || !pull(log, error))
            return false;
        log->next = 1;
        if (log->count && log->batch[0].sequence == log->sequence &&
            log->batch[0].time == log->time)
            return true;
    }
    forget_log(log);
    return seek(log, 1, error);
}

bool shared_log_lacks(const SharedLog *log, RecordKey key) {
    uint64_t hash = hash_key(key.text);
    return map_get(&log->stored, hash) != SOUND && !map_get(&log->sent, hash);
}

bool shared_log_has_donor(const SharedLog *log, uint64_t build, uint32_t outcome) {
    return map_get(&log->donors, donor_key(build, outcome));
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

static void note_donor(SharedLog *log, const Record *record) {
    if (record->kind == RECORD_DONOR)
        *map_at(&log->donors, donor_key(record->build, record->outcome)) = true;
}

bool shared_log_append(SharedLog *log, RecordKey key, const Record *record, Error *error) {
    Streams *streams = log->streams;
    if (!record_encode(record, streams_room(streams, STREAM_LOG), &log->body) &&
        !put_parts(streams, record, error))
        return false;
    uint64_t hash = hash_key(key.text);
    uint32_t state = map_get(&log->stored, hash);
    *map_at(&log->sent, hash) = true;
    note_donor(log, record);
    uint64_t replaces = state && state != SOUND ? log->damaged.items[state - 1] : 0;
    return streams_put(streams, STREAM_LOG, key.text, replaces, buffer_bytes(&log->body), error);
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

bool shared_log_look_up(Streams *streams, const char *key, Record *record, Buffer *content,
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

static void refuse(SharedLog *log, const Message *message) {
    log->refused++;
    if (!record_is_key(message->subject))
        return;
    uint64_t hash = hash_key(message->subject);
    LIST_ADD(&log->damaged, message->sequence);
    *map_at(&log->stored, hash) = (uint32_t)log->damaged.count;
    *map_at(&log->sent, hash) = false;
}

/* Leaves the message unread if the connection fails. */
static bool read_message(SharedLog *log, const Message *message, bool *news, Error *error) {
    uint64_t hash = hash_key(message->subject);
    bool sound;
    if (!open_record(log->streams, message->subject, message->body, &log->record, &log->content,
                     &sound, error))
        return false;
    *news = sound && map_get(&log->stored, hash) != SOUND && !map_get(&log->sent, hash);
    if (sound) {
        *map_at(&log->stored, hash) = SOUND;
        note_donor(log, &log->record);
    } else {
        refuse(log, message);
    }
    log->sequence = message->sequence;
    log->time = message->time;
    return true;
}

bool shared_log_read(SharedLog *log, uint64_t until, const Record **record, Error *error) {
    *record = NULL;
    for (bool news = false; !news;) {
        if (log->next == log->count) {
            bool at_end = log->count && !log->batch[log->count - 1].pending;
            drop_batch(log);
            if (!at_end && clock_nanos() >= until)
                return true;
            if (!at_end && !pull(log, error))
                return false;
            if (!log->count) {
                log->caught_up = true;
                return true;
            }
        }
        if (!read_message(log, &log->batch[log->next++], &news, error))
            return false;
    }
    *record = &log->record;
    return true;
}

bool shared_log_caught_up(const SharedLog *log) {
    return log->caught_up;
}

uint64_t shared_log_refused(const SharedLog *log) {
    return log->refused;
}
