#include "cluster/membership.h"

#include "base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* Keeps one false heartbeat from claiming every site. */
#define MAX_WORKERS 4096U

#define COUNTER(member) {#member, offsetof(TrafficCounts, member)}

static const struct {
    const char *key;
    size_t offset;
} counters[] = {COUNTER(inputs_sent), COUNTER(inputs_received), COUNTER(donors_sent),
                COUNTER(donors_received), COUNTER(refused)};

typedef struct HostKey {
    char text[80];
} HostKey;

static HostKey hex(uint64_t number) {
    HostKey key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, number);
    return key;
}

/* All of a heartbeat is in its key, so that one request lists them all. */
static HostKey presence_key(const Heartbeat *heartbeat) {
    HostKey key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64 ".%016" PRIx64 ".%" PRIx64 ".%x",
             heartbeat->member.id, heartbeat->build, heartbeat->without, heartbeat->member.workers);
    return key;
}

static uint64_t next_number(char **text) {
    uint64_t number = strtoull(*text, text, 16);
    *text += **text == '.';
    return number;
}

static bool read_presence(char *key, Heartbeat *heartbeat) {
    char *rest = key;
    heartbeat->member.id = next_number(&rest);
    heartbeat->build = next_number(&rest);
    heartbeat->without = next_number(&rest);
    heartbeat->member.workers = (unsigned)next_number(&rest);
    bool sound = strcmp(key, presence_key(heartbeat).text) == 0;
    heartbeat->member.workers = MIN(heartbeat->member.workers, MAX_WORKERS);
    return sound;
}

bool membership_send_heartbeat(Streams *streams, const Heartbeat *heartbeat, Error *error) {
    return streams_put(streams, STREAM_LIVE, presence_key(heartbeat).text, ANY_SEQUENCE, (Bytes){0},
                       error);
}

bool membership_withdraw(Streams *streams, const Heartbeat *heartbeat, Error *error) {
    return streams_remove(streams, STREAM_LIVE, presence_key(heartbeat).text, error);
}

bool membership_read_alive(Streams *streams, HeartbeatList *present, Error *error) {
    PathList keys = {0};
    bool ok = streams_list(streams, STREAM_LIVE, ">", &keys, error);
    present->count = 0;
    for (size_t i = 0; i < keys.count; i++) {
        Heartbeat heartbeat;
        if (read_presence(keys.items[i], &heartbeat))
            LIST_ADD(present, heartbeat);
    }
    path_list_free(&keys);
    return ok;
}

void traffic_counts_encode(const TrafficCounts *counts, json_t *object) {
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        const uint64_t *count = (const void *)((const char *)counts + counters[i].offset);
        json_object_set_new(object, counters[i].key, json_integer((json_int_t)*count));
    }
}

static json_t *encode(const Host *host) {
    json_t *bugs = json_object();
    for (size_t i = 0; i < host->bugs.count; i++)
        json_object_set_new(bugs, host->bugs.items[i].id,
                            json_string(bug_state(&host->bugs.items[i])));
    json_t *json =
        json_pack("{ss ss sf so so}", "name", host->identity.name, "build", hex(host->build).text,
                  "share", host->share, "status", status_encode(&host->status), "bugs", bugs);
    traffic_counts_encode(&host->traffic, json);
    return json;
}

/* On a server with a very small max_payload, the details give way. */
bool membership_send_status(Streams *streams, const Host *host, Error *error) {
    const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(9);
    size_t room = streams_room(streams, STREAM_HOSTS);
    json_t *json = encode(host);
    if (json_dumpb(json, NULL, 0, flags) > room)
        json_object_del(json_object_get(json, "status"), "stages");
    if (json_dumpb(json, NULL, 0, flags) > room)
        json_object_del(json, "bugs");
    char *text = json_dumps(json, flags);
    bool ok = !text || strlen(text) > room ||
              streams_put(streams, STREAM_HOSTS, hex(host->identity.id).text, ANY_SEQUENCE,
                          text_bytes(text), error);
    free(text);
    json_decref(json);
    return ok;
}

static const char *text_of(const json_t *json) {
    return json_is_string(json) ? json_string_value(json) : "";
}

static void decode(const json_t *json, Host *host) {
    text_copy_line(host->identity.name, sizeof host->identity.name,
                   text_of(json_object_get(json, "name")));
    host->build = strtoull(text_of(json_object_get(json, "build")), NULL, 16);
    host->share = MIN(MAX(json_number_value(json_object_get(json, "share")), 0), 1);
    status_decode(json_object_get(json, "status"), &host->status);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        uint64_t *count = (void *)((char *)&host->traffic + counters[i].offset);
        *count = (uint64_t)MAX(json_integer_value(json_object_get(json, counters[i].key)), 0);
    }
    json_t *bugs = json_object_get(json, "bugs");
    for (void *at = json_object_iter(bugs); at; at = json_object_iter_next(bugs, at)) {
        const char *state = text_of(json_object_iter_value(at));
        Bug bug = {.gone = strcmp(state, "gone") == 0, .ignored = strcmp(state, "ignored") == 0};
        text_copy_line(bug.id, sizeof bug.id, json_object_iter_key(at));
        LIST_ADD(&host->bugs, bug);
    }
}

static bool read_host(Streams *streams, const char *key, HostList *hosts, Error *error) {
    Host host = {.identity.id = strtoull(key, NULL, 16)};
    if (strcmp(key, hex(host.identity.id).text) != 0)
        return true;
    Message message;
    if (!streams_get(streams, STREAM_HOSTS, key, &message, error))
        return false;
    json_t *json = json_loadb((const char *)message.body.data, message.body.size, 0, NULL);
    if (json_is_object(json_object_get(json, "status"))) {
        decode(json, &host);
        LIST_ADD(hosts, host);
    }
    json_decref(json);
    message_free(&message);
    return true;
}

static int by_name(const void *left, const void *right) {
    const Identity *a = &((const Host *)left)->identity, *b = &((const Host *)right)->identity;
    int order = strverscmp(a->name, b->name);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

static void mark_if_lost(Host *host, const HeartbeatList *present) {
    bool alive = false;
    for (size_t i = 0; i < present->count; i++)
        alive |= present->items[i].member.id == host->identity.id;
    host->lost = host->status.running && !alive;
    host->status.running &= alive;
    if (!host->status.running)
        host->share = 0;
}

bool membership_read_hosts(Streams *streams, HostList *hosts, Error *error) {
    PathList keys = {0};
    HeartbeatList present = {0};
    bool ok = streams_list(streams, STREAM_HOSTS, "*", &keys, error) &&
              membership_read_alive(streams, &present, error);
    for (size_t i = 0; ok && i < keys.count; i++)
        ok = read_host(streams, keys.items[i], hosts, error);
    for (size_t i = 0; i < hosts->count; i++)
        mark_if_lost(&hosts->items[i], &present);
    if (hosts->count)
        qsort(hosts->items, hosts->count, sizeof *hosts->items, by_name);
    free(present.items);
    path_list_free(&keys);
    return ok;
}

const Bug *host_bug(const Host *host, const char *id) {
    for (size_t i = 0; i < host->bugs.count; i++)
        if (strcmp(host->bugs.items[i].id, id) == 0)
            return &host->bugs.items[i];
    return NULL;
}

void host_list_free(HostList *hosts) {
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->items[i].bugs.items);
    free(hosts->items);
    *hosts = (HostList){0};
}
