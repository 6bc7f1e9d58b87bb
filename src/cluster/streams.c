#include "cluster/streams.h"

#include "base/clock.h"
#include "base/text.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* Kept free in every message, for its header. */
#define HEADER_ROOM 128U
#define LEAST_PAYLOAD (STREAMS_LEAST_ROOM + HEADER_ROOM)
/* Within the broker's patience on a slow line, also with the third that base64 adds. */
#define PART_BYTES (256U << 10)
/* Messages that may be on their way: enough to hide the round trip. */
#define WINDOW 64U
#define WINDOW_BYTES (1U << 20)
/* After this, the server forgets a reader that has died. */
#define CONSUMER_IDLE_SECONDS 300

/* JetStream's `err_code`. */
enum {
    NO_ANSWERER = -1,
    ELECTING = 10008, /* several servers have no leader for now */
    NOT_ENABLED_FOR_ACCOUNT = 10039,
    STREAM_NAME_IN_USE = 10058,
    STREAM_NOT_FOUND = 10059,
    WRONG_LAST_SEQUENCE = 10071,
    NOT_ENABLED = 10076,
    /* Also "wrong last sequence": a replicated stream is still storing another's message there. */
    SUBJECT_IN_FLIGHT = 10164
};

static const struct {
    const char *word;
    int kept;     /* messages for each key, or -1 for all */
    int max_size; /* or -1 for the server's limit */
    unsigned seconds;
} layouts[] = {
    [STREAM_LOG] = {"log", -1, LOG_MAX_BODY + HEADER_ROOM, 0},
    [STREAM_PARTS] = {"parts", 1, PART_BYTES + HEADER_ROOM, 0},
    [STREAM_HOSTS] = {"hosts", 1, -1, 0},
    [STREAM_LIVE] = {"live", 1, HEADER_ROOM, LIVE_SECONDS},
};

struct Streams {
    Broker *broker;
    const char *campaign;
    size_t unsettled, unsettled_bytes;
    char *pull_subject;
    int code; /* of the last answer */
};

typedef struct StreamName {
    char text[256];
} StreamName;

static StreamName stream_name(const Streams *streams, Stream stream) {
    StreamName name;
    snprintf(name.text, sizeof name.text, "mirage_%s_%s", layouts[stream].word, streams->campaign);
    return name;
}

static StreamName subject_of(const Streams *streams, Stream stream, const char *key) {
    StreamName name;
    snprintf(name.text, sizeof name.text, "mirage.%s.%s.%s", streams->campaign,
             layouts[stream].word, key);
    return name;
}

/* An empty key is one that nothing has. */
static const char *key_of(const Streams *streams, Stream stream, const char *subject) {
    StreamName prefix = subject_of(streams, stream, "");
    size_t length = strlen(prefix.text);
    return strncmp(subject, prefix.text, length) == 0 ? subject + length : "";
}

/* Returns NULL if the answer is an error. */
static json_t *receive_answer(Streams *streams, Error *error) {
    Message message;
    streams->code = 0;
    if (!broker_receive(streams->broker, &message, error))
        return NULL;
    json_t *answer = json_loadb((const char *)message.body.data, message.body.size, 0, NULL);
    const json_t *failure = json_object_get(answer, "error");
    const char *text = json_string_value(json_object_get(failure, "description"));
    streams->code = message.code == CODE_NO_RESPONDERS
                        ? NO_ANSWERER
                        : (int)json_integer_value(json_object_get(failure, "err_code"));
    message_free(&message);
    if (answer && !failure)
        return answer;
    if (text)
        error_set(error, "JetStream says: %s", text);
    else
        error_set(error, "JetStream does not answer");
    json_decref(answer);
    return NULL;
}

bool streams_settle(Streams *streams, Error *error) {
    for (; streams->unsettled; streams->unsettled--) {
        json_t *answer = receive_answer(streams, error);
        if (!answer && streams->code != WRONG_LAST_SEQUENCE && streams->code != SUBJECT_IN_FLIGHT)
            return false;
        json_decref(answer);
    }
    streams->unsettled_bytes = 0;
    return true;
}

/* Takes over the reference to `request`. */
static bool send_request(Streams *streams, const char *subject, json_t *request, Error *error) {
    char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    bool ok = streams_settle(streams, error) &&
              broker_send(streams->broker, subject, ANY_SEQUENCE, text_bytes(text), error);
    free(text);
    return ok;
}

static json_t *ask(Streams *streams, const char *operation, Stream stream, json_t *request,
                   Error *error) {
    char *subject = memory_format("$JS.API.%s.%s", operation, stream_name(streams, stream).text);
    bool sent = send_request(streams, subject, request, error);
    free(subject);
    return sent ? receive_answer(streams, error) : NULL;
}

static bool tell(Streams *streams, const char *operation, Stream stream, json_t *request,
                 Error *error) {
    json_t *answer = ask(streams, operation, stream, request, error);
    bool ok = answer;
    json_decref(answer);
    return ok;
}

/* A full stream refuses what is new, which hosts then keep, rather than drop what is old. */
static bool create_stream(Streams *streams, Stream stream, Error *error) {
    json_t *settings = json_pack(
        "{ss s[s] ss ss si si sI}", "name", stream_name(streams, stream).text, "subjects",
        subject_of(streams, stream, ">").text, "storage", "file", "discard", "new",
        "max_msgs_per_subject", layouts[stream].kept, "max_msg_size", layouts[stream].max_size,
        "max_age", (json_int_t)layouts[stream].seconds * (json_int_t)NANOS_PER_SECOND);
    return tell(streams, "STREAM.CREATE", stream, settings, error) ||
           streams->code == STREAM_NAME_IN_USE;
}

static bool find_streams(Streams *streams, bool create, Error *error) {
    if (broker_max_payload(streams->broker) < LEAST_PAYLOAD) {
        streams->code = NO_ANSWERER;
        return error_set(error, "the server's max_payload is too small: raise it to %u or more",
                         LEAST_PAYLOAD);
    }
    for (Stream stream = 0; stream < COUNT_OF(layouts); stream++) {
        if (tell(streams, "STREAM.INFO", stream, json_object(), error))
            continue;
        int code = streams->code;
        if (code == NO_ANSWERER || code == NOT_ENABLED || code == NOT_ENABLED_FOR_ACCOUNT)
            return error_set(error, "the server lacks JetStream: add --jetstream to its command, "
                                    "and enable JetStream for this user's account");
        if (code == STREAM_NOT_FOUND && !create)
            return error_set(error, "the server has no campaign called %s: check the name",
                             streams->campaign);
        if (code != STREAM_NOT_FOUND || !create_stream(streams, stream, error))
            return false;
    }
    return true;
}

Streams *streams_open(const Address *address, bool create, const _Atomic uint64_t *deadline,
                      bool *refused, Error *error) {
    Broker *broker = broker_open(address, deadline, refused, error);
    if (!broker)
        return NULL;
    Streams *streams = memory_new(1, sizeof *streams);
    *streams = (Streams){.broker = broker, .campaign = address->name};
    if (find_streams(streams, create, error))
        return streams;
    *refused = streams->code && streams->code != ELECTING;
    streams_close(streams);
    return NULL;
}

void streams_close(Streams *streams) {
    if (!streams)
        return;
    broker_close(streams->broker);
    free(streams->pull_subject);
    free(streams);
}

size_t streams_room(const Streams *streams, Stream stream) {
    return MIN(broker_max_payload(streams->broker), (size_t)layouts[stream].max_size) - HEADER_ROOM;
}

bool streams_put(Streams *streams, Stream stream, const char *key, uint64_t replaces, Bytes body,
                 Error *error) {
    if ((streams->unsettled == WINDOW || streams->unsettled_bytes >= WINDOW_BYTES) &&
        !streams_settle(streams, error))
        return false;
    streams->unsettled++;
    streams->unsettled_bytes += body.size;
    return broker_send(streams->broker, subject_of(streams, stream, key).text, replaces, body,
                       error);
}

bool streams_get(Streams *streams, Stream stream, const char *key, Message *message, Error *error) {
    *message = (Message){0};
    return streams_settle(streams, error) &&
           broker_get(streams->broker, stream_name(streams, stream).text,
                      subject_of(streams, stream, key).text, message, error);
}

/* One answer has up to 100,000 keys, which is far more than a campaign has hosts or bugs. */
bool streams_list(Streams *streams, Stream stream, const char *pattern, PathList *keys,
                  Error *error) {
    json_t *request =
        json_pack("{ss}", "subjects_filter", subject_of(streams, stream, pattern).text);
    json_t *answer = ask(streams, "STREAM.INFO", stream, request, error);
    if (!answer)
        return false;
    json_t *subjects = json_object_get(json_object_get(answer, "state"), "subjects");
    for (void *at = json_object_iter(subjects); at; at = json_object_iter_next(subjects, at))
        LIST_ADD(keys, memory_format("%s", key_of(streams, stream, json_object_iter_key(at))));
    json_decref(answer);
    return true;
}

bool streams_remove(Streams *streams, Stream stream, const char *key, Error *error) {
    return tell(streams, "STREAM.PURGE", stream,
                json_pack("{ss}", "filter", subject_of(streams, stream, key).text), error);
}

/* It does not wait, since nobody answers for a consumer whose server has died. */
void streams_release(Streams *streams, const Consumer *consumer) {
    if (!consumer->name[0])
        return;
    char *subject = memory_format("$JS.API.CONSUMER.DELETE.%s.%s",
                                  stream_name(streams, STREAM_LOG).text, consumer->name);
    broker_notify(streams->broker, subject);
    free(subject);
}

/* The reader keeps its own place, so the consumer needs no acknowledgements, disk or replicas. */
bool streams_seek(Streams *streams, Consumer *consumer, uint64_t sequence, Error *error) {
    streams_release(streams, consumer);
    StreamName log = stream_name(streams, STREAM_LOG);
    json_t *request =
        json_pack("{ss s{ss sI ss sI sb si}}", "stream_name", log.text, "config", "deliver_policy",
                  "by_start_sequence", "opt_start_seq", (json_int_t)sequence, "ack_policy", "none",
                  "inactive_threshold", CONSUMER_IDLE_SECONDS * (json_int_t)NANOS_PER_SECOND,
                  "mem_storage", true, "num_replicas", 1);
    json_t *answer = ask(streams, "CONSUMER.CREATE", STREAM_LOG, request, error);
    if (!answer)
        return false;
    const char *name = json_string_value(json_object_get(answer, "name"));
    text_copy_line(consumer->name, sizeof consumer->name, name ? name : "unnamed");
    free(streams->pull_subject);
    streams->pull_subject =
        memory_format("$JS.API.CONSUMER.MSG.NEXT.%s.%s", log.text, consumer->name);
    json_decref(answer);
    return true;
}

bool streams_pull(Streams *streams, Message messages[LOG_BATCH], size_t *count, Error *error) {
    *count = 0;
    if (!send_request(streams, streams->pull_subject,
                      json_pack("{sisb}", "batch", LOG_BATCH, "no_wait", true), error))
        return false;
    /* A status ends any batch that is not full. */
    for (unsigned received = 0; received < LOG_BATCH; received++) {
        Message message;
        if (!broker_receive(streams->broker, &message, error))
            return false;
        if (message.sequence) {
            message.subject = key_of(streams, STREAM_LOG, message.subject);
            messages[(*count)++] = message;
            continue;
        }
        unsigned code = message.code;
        message_free(&message);
        /* libnats takes a stored message with this status in its header for the server's own. If it
         * is the server's, silence follows. */
        if (code != CODE_NO_RESPONDERS)
            return code == CODE_NOT_FOUND || code == CODE_TIMEOUT ||
                   error_set(error, "JetStream answers a read with the status %u", code);
    }
    return true;
}
