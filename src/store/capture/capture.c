#include "store/capture/capture.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/parts.h"
#include "store/capture/packet.h"

#include <netinet/tcp.h>
#include <pcap/pcap.h>
#include <string.h>
#include <sys/stat.h>

/* Of one conversation. Datagrams may be empty, so their bytes alone set no bound. */
#define MAX_SEGMENTS 4096U
#define START_BYTES 12U

typedef struct CapturedSegment {
    int64_t position; /* in the stream, or the datagram's number */
    size_t offset, size;
    bool ends_message;
} CapturedSegment;

/* What one side has sent to the target. */
typedef struct Conversation {
    PacketEnd server;
    uint32_t first_sequence;
    LIST(CapturedSegment) segments;
    Buffer bytes;
} Conversation;

typedef struct Capture {
    const MirageEndpoint *endpoint;
    bool is_tcp;
    uint16_t port; /* of the servers that are wanted, or 0 for any */
    Map numbers;   /* from 1, by a hash of the two ends */
    LIST(Conversation) conversations;
    size_t bytes;
} Capture;

bool capture_is_content(Bytes content) {
    static const uint32_t marks[] = {0xa1b2c3d4, 0xa1b23c4d, 0x0a0d0d0a}, section = 0x1a2b3c4d;
    uint32_t words[START_BYTES / sizeof(uint32_t)];
    if (content.size < sizeof words)
        return false;
    memcpy(words, content.data, sizeof words);
    /* The mark of pcapng is a few line ends, with which a message might start too. */
    if (words[0] == marks[2])
        return words[2] == section || words[2] == __builtin_bswap32(section);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (words[0] == marks[i] || words[0] == __builtin_bswap32(marks[i]))
            return true;
    return false;
}

bool capture_is_one(const char *path) {
    struct stat status;
    Buffer start = {0};
    bool is_one = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                  file_read(path, START_BYTES, &start, &(Error){0}) &&
                  capture_is_content(buffer_bytes(&start));
    buffer_free(&start);
    return is_one;
}

static bool is_same_end(const PacketEnd *a, const PacketEnd *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static uint64_t hash_ends(const Packet *packet) {
    bool in_order = memcmp(&packet->from, &packet->to, sizeof(PacketEnd)) < 0;
    PacketEnd ends[] = {in_order ? packet->from : packet->to, in_order ? packet->to : packet->from};
    return hash_bytes((Bytes){(const uint8_t *)ends, sizeof ends});
}

/* By the first packet that is seen. In mid-stream, the lower port is the likelier server's. */
static PacketEnd find_server(const Capture *capture, const Packet *packet) {
    bool is_sender = false;
    if (capture->port)
        is_sender = packet->to.port != capture->port;
    else if (packet->flags & TH_SYN)
        is_sender = packet->flags & TH_ACK;
    else if (packet->is_tcp)
        is_sender = packet->from.port < packet->to.port;
    return is_sender ? packet->from : packet->to;
}

static Conversation *find_conversation(Capture *capture, const Packet *packet) {
    uint64_t key = hash_ends(packet);
    uint32_t number = map_get(&capture->numbers, key);
    Conversation *known = number ? &capture->conversations.items[number - 1] : NULL;
    bool opens = (packet->flags & (TH_SYN | TH_ACK)) == TH_SYN;
    if (known && !(opens && known->segments.count))
        return known;
    if (capture->conversations.count == CAPTURE_MAX_CONVERSATIONS)
        return NULL;
    LIST_ADD(&capture->conversations, (Conversation){.server = find_server(capture, packet)});
    *map_at(&capture->numbers, key) = (uint32_t)capture->conversations.count;
    return &capture->conversations.items[capture->conversations.count - 1];
}

static void add_packet(Capture *capture, const Packet *packet) {
    if (packet->is_tcp != capture->is_tcp ||
        (capture->port && packet->from.port != capture->port && packet->to.port != capture->port))
        return;
    Conversation *talk = find_conversation(capture, packet);
    bool listens = capture->endpoint->role == MIRAGE_LISTENS;
    if (!talk || !is_same_end(listens ? &packet->to : &packet->from, &talk->server) ||
        (packet->is_tcp && !packet->payload.size) || talk->segments.count == MAX_SEGMENTS)
        return;
    if (!talk->segments.count)
        talk->first_sequence = packet->sequence;
    int64_t position = packet->is_tcp ? (int32_t)(packet->sequence - talk->first_sequence)
                                      : (int64_t)talk->segments.count;
    LIST_ADD(&talk->segments, (CapturedSegment){position, talk->bytes.size, packet->payload.size,
                                                !packet->is_tcp || packet->flags & TH_PUSH});
    buffer_append(&talk->bytes, packet->payload);
    capture->bytes += packet->payload.size;
}

/* Without `content`, it reads the file. */
static bool read_packets(Capture *capture, const char *path, Bytes content, Error *error) {
    char cause[PCAP_ERRBUF_SIZE] = "";
    FILE *file =
        content.data ? fmemopen((void *)content.data, content.size, "r") : fopen(path, "re");
    if (!file)
        return error_system(error, "cannot read %s", path);
    pcap_t *reader = pcap_fopen_offline(file, cause);
    if (!reader) {
        fclose(file);
        return error_set(error, "%s is a damaged capture: %s", path, cause);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): the reader closes the file */
    int link = pcap_datalink(reader);
    bool ok =
        packet_knows_link(link) ||
        error_set(error, "%s holds frames of the kind '%s': capture on Ethernet, loopback or 'any'",
                  path, pcap_datalink_val_to_description_or_dlt(link));
    struct pcap_pkthdr *header;
    const uint8_t *frame;
    Packet packet;
    while (ok && capture->bytes < CAPTURE_MAX_BYTES && pcap_next_ex(reader, &header, &frame) == 1)
        if (packet_read(link, (Bytes){frame, header->caplen}, &packet))
            add_packet(capture, &packet);
    pcap_close(reader);
    return ok;
}

static int compare_segments(const void *left, const void *right) {
    const CapturedSegment *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Puts the segments in order, and drops what was sent twice. Returns whether any fitted. */
static bool assemble(Conversation *talk, bool is_tcp, size_t limit, Buffer *input) {
    if (!talk->segments.count)
        return false;
    qsort(talk->segments.items, talk->segments.count, sizeof(CapturedSegment), compare_segments);
    int64_t end = talk->segments.items[0].position;
    bool has_any = false, has_ended = false;
    input->size = 0;
    for (size_t i = 0; i < talk->segments.count; i++) {
        const CapturedSegment *segment = &talk->segments.items[i];
        size_t seen = is_tcp && end > segment->position ? (size_t)(end - segment->position) : 0;
        if (seen && seen >= segment->size)
            continue;
        size_t size = segment->size - seen;
        if (input->size + (has_ended ? MIRAGE_PART_SEPARATOR_SIZE : 0) + size > limit)
            break;
        if (has_ended)
            buffer_append(input, PARTS_SEPARATOR);
        if (size)
            buffer_append(input, (Bytes){talk->bytes.data + segment->offset + seen, size});
        end = segment->position + (int64_t)segment->size;
        has_any = true;
        has_ended = segment->ends_message;
    }
    return has_any;
}

static bool read_port(const char *path, Bytes content, const CaptureReading *reading, uint16_t port,
                      size_t *taken, Error *error) {
    Capture capture = {reading->endpoint, reading->endpoint->transport != MIRAGE_UDP, .port = port};
    bool ok = read_packets(&capture, path, content, error);
    Buffer input = {0};
    for (size_t i = 0; i < capture.conversations.count; i++) {
        Conversation *talk = &capture.conversations.items[i];
        if (assemble(talk, capture.is_tcp, reading->limit, &input)) {
            reading->take(reading->context, buffer_bytes(&input));
            ++*taken;
        }
        free(talk->segments.items);
        buffer_free(&talk->bytes);
    }
    buffer_free(&input);
    free(capture.conversations.items);
    map_free(&capture.numbers);
    return ok;
}

bool capture_read_content(const char *name, Bytes content, const CaptureReading *reading,
                          Error *error) {
    const MirageEndpoint *endpoint = reading->endpoint;
    size_t taken = 0;
    return read_port(name, content, reading, endpoint->port, &taken, error) &&
           (taken || !endpoint->port || read_port(name, content, reading, 0, &taken, error)) &&
           (taken ||
            error_set(error,
                      "%s holds no whole %s packet with data for a %s, of up to %zu bytes: "
                      "capture the traffic again, or leave the file out",
                      name, endpoint->transport == MIRAGE_UDP ? "UDP" : "TCP",
                      endpoint->role == MIRAGE_LISTENS ? "server" : "client", reading->limit));
}

bool capture_read(const char *path, const CaptureReading *reading, Error *error) {
    return capture_read_content(path, (Bytes){0}, reading, error);
}
