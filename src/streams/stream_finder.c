#include "streams/stream_finder.h"

#include "base/number.h"
#include "streams/stream_fields.h"

#include <string.h>

/* Deflate data that fails late can be laid over itself, so a search gives up after this many bytes
 * for each of the input's, beyond a first allowance. */
#define WORK_PER_BYTE 256U
#define FIRST_WORK (UINT64_C(4) * MAX_PLAIN_BYTES)
#define NANOS_PER_BYTE 4U
#define NANOS_PER_ATTEMPT 400U

/* Random bytes are deflate data at one offset in 200, and of this length at one in a million. */
#define CONVINCING_BYTES 48U
#define LEAST_BYTES 6U
#define SIZE_DISTANCE 8U

/* The sizes of what surrounds deflate data. */
typedef struct Envelope {
    size_t skipped; /* from the header's start to the data */
    size_t header, trailer;
} Envelope;

static bool starts_with(Bytes bytes, size_t least, const char *magic) {
    return bytes.size >= least && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static Envelope zlib_envelope(Bytes rest) {
    bool is_header = rest.size >= 2 && codec_is_zlib_header(rest.data);
    return is_header ? (Envelope){2, 2, SUM_BYTES} : (Envelope){0};
}

/* RFC 1952. */
static Envelope gzip_envelope(Bytes rest) {
    const unsigned has_sum = 2, has_extra = 4, has_name = 8, has_comment = 16;
    const size_t longest_text = 1024;
    size_t size = 10;
    if (!starts_with(rest, size + 2, "\x1f\x8b\x08"))
        return (Envelope){0};
    unsigned flags = rest.data[3];
    if (flags & has_extra)
        size += 2 + number_read(rest.data + size, 2, false);
    for (unsigned text = has_name; text <= has_comment && size < rest.size; text *= 2)
        if (flags & text)
            size +=
                1 + strnlen((const char *)rest.data + size, MIN(rest.size - size, longest_text));
    size += flags & has_sum ? 2 : 0;
    return (Envelope){size, size, SUM_BYTES + sizeof(uint32_t)};
}

/* A member's local header, whose lengths do not count it. */
static Envelope zip_envelope(Bytes rest) {
    const size_t size = 30, method = 8, name = 26, extra = 28;
    if (!starts_with(rest, size, "PK\x03\x04") || number_read(rest.data + method, 2, false) != 8)
        return (Envelope){0};
    return (Envelope){.skipped = size + number_read(rest.data + name, 2, false) +
                                 number_read(rest.data + extra, 2, false)};
}

static Envelope envelope_at(Bytes rest) {
    return rest.data[0] == 'P'    ? zip_envelope(rest)
           : rest.data[0] == 0x1f ? gzip_envelope(rest)
                                  : zlib_envelope(rest);
}

/* Compressors leave the unused bits of the first byte at zero. */
static bool starts_stored(const uint8_t *bytes, size_t size) {
    return size >= STORED_HEADER && bytes[0] <= 1 && (bytes[1] ^ bytes[3]) == 0xff &&
           (bytes[2] ^ bytes[4]) == 0xff;
}

static bool may_start_compressed(uint8_t byte) {
    unsigned type = byte >> 1 & 3;
    return type == 1 || type == 2;
}

/* For data without a header: it is long, touches an end of the input, or follows a size of its. */
static bool is_credible(const DeflateStream *stream, Bytes input) {
    uint32_t packed = stream->end - stream->start;
    if (stream->is_stored || packed < LEAST_BYTES)
        return stream->is_stored && stream->plain_size;
    if (packed >= CONVINCING_BYTES || !stream->start || stream->end == input.size)
        return true;
    for (size_t back = 2; back <= MIN(stream->start, SIZE_DISTANCE); back++)
        for (unsigned order = 0; order < 2; order++) {
            uint64_t value = number_read(input.data + stream->start - back, 2, order);
            if (value == packed || value == stream->plain_size)
                return true;
        }
    return false;
}

typedef struct StreamScan {
    Codec *codec;
    Bytes input;
    StreamSearch search;
    uint64_t work, attempts;
} StreamScan;

static bool read_stream(StreamScan *scan, size_t offset, Envelope envelope, DeflateStream *stream) {
    Bytes input = scan->input, plain;
    size_t start = offset + envelope.skipped, used;
    if (start >= input.size)
        return false;
    Bytes rest = {input.data + start, input.size - start};
    bool is_stored = starts_stored(rest.data, rest.size);
    if (scan->search == SEARCH_STORED && !is_stored)
        return false;
    bool is_whole = codec_unpack(scan->codec, rest, &plain, &used);
    scan->work += used + plain.size;
    scan->attempts++;
    if (!is_whole)
        return false;
    *stream =
        (DeflateStream){.start = (uint32_t)start,
                        .end = (uint32_t)(start + used),
                        .outer_start = (uint32_t)(start - envelope.header),
                        .outer_end = (uint32_t)MIN(start + used + envelope.trailer, input.size),
                        .plain_size = (uint32_t)plain.size,
                        .is_stored = is_stored};
    for (unsigned kind = 0; kind < SUM_KINDS; kind++)
        stream->plain_sums[kind] = stream_sum(kind, plain);
    /* zlib's header is two bytes, which one place in 2,000 has by chance. */
    bool has_trailer =
        stream->outer_end - stream->end == SUM_BYTES &&
        number_read(input.data + stream->end, SUM_BYTES, true) == stream->plain_sums[SUM_ADLER];
    stream->is_announced = envelope.skipped > 2 || has_trailer;
    return stream->is_announced || is_credible(stream, input);
}

static bool find_at(StreamScan *scan, size_t offset, DeflateStream *stream) {
    Bytes rest = {scan->input.data + offset, scan->input.size - offset};
    Envelope envelope = envelope_at(rest);
    if (envelope.skipped && read_stream(scan, offset, envelope, stream))
        return true;
    return (starts_stored(rest.data, rest.size) ||
            (scan->search == SEARCH_EVERYWHERE && may_start_compressed(rest.data[0]))) &&
           read_stream(scan, offset, (Envelope){0}, stream);
}

uint64_t streams_find(Codec *codec, Bytes input, size_t first, StreamSearch search,
                      StreamList *streams) {
    StreamScan scan = {codec, input, search, 0, 0};
    uint64_t most_work = FIRST_WORK + input.size * WORK_PER_BYTE;
    streams->count = 0;
    DeflateStream stream;
    for (size_t at = first;
         at < input.size && streams->count < MAX_STREAMS && scan.work < most_work; at++)
        if (find_at(&scan, at, &stream)) {
            LIST_ADD(streams, stream);
            at = stream.outer_end - 1;
        }
    for (size_t i = 0; i < streams->count; i++)
        stream_fields_find(streams, i, input);
    return (scan.work + input.size * (1 + streams->count)) * NANOS_PER_BYTE +
           scan.attempts * NANOS_PER_ATTEMPT;
}
