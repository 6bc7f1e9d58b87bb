#include "streams/stream_fields.h"

#include "base/number.h"

#include <string.h>

#define WORD 4U
/* The name of a record, which may stand before its length or after it. */
#define TAG 4U
/* How far before a stream its lengths may lie, if they have one or two bytes. */
#define BYTE_DISTANCE 2U
#define HALF_DISTANCE 32U
#define MAX_PLAIN_SUMS 6U
#define MAX_LIKELY 12U
#define MAX_POSSIBLE 6U
#define MAX_OUTER_SUMS 4U
#define STARTS_PER_FIELD 4U

_Static_assert(MAX_PLAIN_SUMS + MAX_LIKELY + MAX_POSSIBLE + MAX_OUTER_SUMS <= MAX_STREAM_FIELDS,
               "each kind has its room");

typedef struct FieldSearch {
    const StreamList *streams;
    DeflateStream *stream;
    Bytes input;
} FieldSearch;

typedef struct FieldMatches {
    StreamField items[MAX_LIKELY];
    size_t count;
} FieldMatches;

static bool is_free(const FieldSearch *search, size_t offset, size_t width) {
    for (size_t i = 0; i < search->streams->count; i++) {
        const DeflateStream *other = &search->streams->items[i];
        if (offset < other->end && other->start < offset + width)
            return false;
    }
    for (size_t i = 0; i < search->stream->field_count; i++) {
        const StreamField *field = &search->stream->fields[i];
        if (offset < field->offset + field->width && field->offset < offset + width)
            return false;
    }
    return true;
}

static bool add(FieldSearch *search, StreamField field) {
    bool is_new = is_free(search, field.offset, field.width);
    if (is_new)
        search->stream->fields[search->stream->field_count++] = field;
    return is_new;
}

/* The sums of nothing are 0 and 1, which prove nothing outside a trailer. */
static void find_plain_sums(FieldSearch *search) {
    const DeflateStream *stream = search->stream;
    Bytes input = search->input;
    if (stream->is_announced && stream->outer_end - stream->end >= SUM_BYTES) {
        bool is_zlib = stream->start - stream->outer_start == 2;
        add(search, (StreamField){stream->end, .kind = STREAM_PLAIN_SUM,
                                  .sum = is_zlib ? SUM_ADLER : SUM_CRC, .width = SUM_BYTES,
                                  .big_endian = is_zlib});
    }
    for (unsigned form = 0; stream->plain_size && form < 2 * SUM_KINDS; form++) {
        StreamField field = {
            .kind = STREAM_PLAIN_SUM, .sum = form / 2, .width = SUM_BYTES, .big_endian = form % 2};
        uint8_t wanted[SUM_BYTES];
        number_write(wanted, SUM_BYTES, field.big_endian, stream->plain_sums[field.sum]);
        for (const uint8_t *at = input.data, *end = at + input.size;
             stream->field_count < MAX_PLAIN_SUMS &&
             (at = memmem(at, (size_t)(end - at), wanted, SUM_BYTES));
             at++) {
            field.offset = (uint32_t)(at - input.data);
            add(search, field);
        }
    }
}

/* Where the record of a length may start: after it, after a tag, at it, or at a tag before it. */
static void record_starts(const StreamField *field, uint32_t starts[STARTS_PER_FIELD]) {
    starts[0] = field->offset + field->width;
    starts[1] = starts[0] + TAG;
    starts[2] = field->offset;
    starts[3] = field->offset - MIN(field->offset, TAG);
}

/* Records often start as the input does, so an offset of one points to those bytes. */
static bool is_distance(const FieldSearch *search, const StreamField *field, uint64_t value) {
    const DeflateStream *stream = search->stream;
    Bytes input = search->input;
    if (value < stream->end - stream->start || value > input.size)
        return false;
    if (value == stream->outer_end - stream->outer_start || value == stream->outer_end ||
        value == input.size)
        return true;
    if (field->width == WORD && value >= stream->outer_end && value + 2 <= input.size &&
        memcmp(input.data + value, input.data, 2) == 0)
        return true;
    uint32_t starts[STARTS_PER_FIELD];
    record_starts(field, starts);
    for (size_t i = 0; i < STARTS_PER_FIELD; i++)
        if (starts[i] <= stream->outer_start &&
            (starts[i] + value == stream->outer_end || starts[i] + value == input.size))
            return true;
    return false;
}

/* gzip's trailer says nothing about the format around it. */
static bool has_length(const DeflateStream *stream) {
    for (size_t i = 0; i < stream->field_count; i++) {
        const StreamField *field = &stream->fields[i];
        if (!stream_field_is_sum(field) &&
            (field->offset < stream->end || field->offset >= stream->outer_end))
            return true;
    }
    return false;
}

/* A narrow field matches by chance so often that it is trusted only for want of a wider one. */
static void match(const FieldSearch *search, StreamField field, size_t first, size_t end,
                  FieldMatches *matches) {
    const DeflateStream *stream = search->stream;
    field.is_off = field.width < WORD && has_length(stream);
    for (size_t at = first; at + field.width <= end && matches->count < MAX_LIKELY; at++) {
        uint64_t value = number_read(search->input.data + at, field.width, field.big_endian);
        field.offset = (uint32_t)at;
        /* In a trailer, even a size of 0 is certain. */
        bool is_in_trailer = at == stream->end + SUM_BYTES && at < stream->outer_end;
        bool is_size = value == stream->plain_size && (value || is_in_trailer);
        bool is_packed = value == stream->outer_end - stream->outer_start && !is_in_trailer;
        field.kind = is_size && !is_packed ? STREAM_PLAIN_SIZE : STREAM_DISTANCE;
        if ((is_size || is_distance(search, &field, value)) && is_free(search, at, field.width))
            matches->items[matches->count++] = field;
    }
}

/* An aligned field counts a little more. */
static size_t weight_of(const FieldMatches *matches) {
    size_t weight = 2 * matches->count;
    for (size_t i = 0; i < matches->count; i++)
        weight += matches->items[i].offset % matches->items[i].width == 0;
    return weight;
}

/* Between zeros, a small number reads the same in both byte orders. The order with more matches
 * gets such places. Returns whether that is big-endian. */
static bool find_likely(FieldSearch *search, uint8_t width, size_t first, size_t end,
                        size_t most_fields) {
    FieldMatches orders[2] = {0};
    for (unsigned order = 0; order < (width > 1 ? 2 : 1); order++)
        match(search, (StreamField){.width = width, .big_endian = order}, first, end,
              &orders[order]);
    bool big_endian = weight_of(&orders[1]) > weight_of(&orders[0]);
    for (unsigned rank = 0; rank < 2; rank++) {
        const FieldMatches *matches = &orders[rank ^ big_endian];
        for (size_t i = 0; i < matches->count && search->stream->field_count < most_fields; i++)
            add(search, matches->items[i]);
    }
    return big_endian;
}

/* Any length that spans the stream, and any offset beyond it, lies between its size and the
 * input's. Those before the stream come first, from the nearest on. */
static void find_possible(FieldSearch *search, bool big_endian) {
    const DeflateStream *stream = search->stream;
    Bytes input = search->input;
    StreamField field = {
        .kind = STREAM_DISTANCE, .width = WORD, .big_endian = big_endian, .is_off = true};
    for (size_t step = 0, found = 0; step + WORD <= input.size && found < MAX_POSSIBLE; step++) {
        size_t at = step + WORD <= stream->outer_start ? stream->outer_start - WORD - step : step;
        uint64_t value = number_read(input.data + at, WORD, big_endian);
        field.offset = (uint32_t)at;
        if (value > stream->outer_end - stream->outer_start && value <= input.size)
            found += add(search, field);
    }
}

static int compare_falling(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

#define MAX_STARTS (3 + STARTS_PER_FIELD * MAX_STREAM_FIELDS)

/* Where a range with a checksum may start, from the stream outwards. */
static size_t list_starts(const DeflateStream *stream, uint32_t starts[MAX_STARTS]) {
    size_t count = 0;
    starts[count++] = 0;
    starts[count++] = stream->outer_start;
    starts[count++] = stream->outer_start - MIN(stream->outer_start, TAG);
    for (size_t i = 0; i < stream->field_count; i++)
        if (!stream_field_is_sum(&stream->fields[i])) {
            record_starts(&stream->fields[i], starts + count);
            count += STARTS_PER_FIELD;
        }
    qsort(starts, count, sizeof *starts, compare_falling);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (starts[i] <= stream->outer_start && (!kept || starts[i] != starts[kept - 1]))
            starts[kept++] = starts[i];
    return kept;
}

/* It is stored after its range, or before that, perhaps with a length in between. */
static bool add_outer_sum(FieldSearch *search, StreamField field, uint32_t sum) {
    const int64_t places[] = {field.to, (int64_t)field.from - SUM_BYTES,
                              (int64_t)field.from - SUM_BYTES - WORD};
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        int64_t place = places[i / 2];
        field.offset = (uint32_t)place;
        field.big_endian = i % 2;
        if (place >= 0 && (size_t)place + SUM_BYTES <= search->input.size &&
            number_read(search->input.data + place, SUM_BYTES, field.big_endian) == sum &&
            add(search, field))
            return true;
    }
    return false;
}

/* A range ends with the stream, with the input, or before a last word. */
static void find_outer_sums(FieldSearch *search) {
    const DeflateStream *stream = search->stream;
    const uint8_t *data = search->input.data;
    uint32_t size = (uint32_t)search->input.size, starts[MAX_STARTS];
    const uint32_t ends[] = {stream->outer_end, size - MIN(size, SUM_BYTES), size};
    size_t start_count = list_starts(stream, starts), found = 0;
    for (size_t i = 0; i < COUNT_OF(ends) * SUM_KINDS; i++) {
        uint32_t to = ends[i / SUM_KINDS], from = to;
        if (i >= SUM_KINDS && to <= stream->outer_end)
            continue;
        SumKind kind = i % SUM_KINDS;
        uint32_t sum = stream_sum(kind, (Bytes){data, 0});
        for (size_t n = 0; n < start_count && found < MAX_OUTER_SUMS; from = starts[n++]) {
            sum = stream_join_sums(kind,
                                   stream_sum(kind, (Bytes){data + starts[n], from - starts[n]}),
                                   sum, to - from);
            StreamField field = {.from = starts[n],
                                 .to = to,
                                 .kind = STREAM_OUTER_SUM,
                                 .sum = (uint8_t)kind,
                                 .width = SUM_BYTES};
            found += add_outer_sum(search, field, sum);
        }
    }
}

void stream_fields_find(StreamList *streams, size_t index, Bytes input) {
    DeflateStream *stream = &streams->items[index];
    FieldSearch search = {streams, stream, input};
    find_plain_sums(&search);
    size_t most = stream->field_count + MAX_LIKELY, start = stream->outer_start;
    bool big_endian = find_likely(&search, WORD, 0, input.size, most);
    find_likely(&search, 2, start - MIN(start, HALF_DISTANCE), start, most);
    find_likely(&search, 1, start - MIN(start, BYTE_DISTANCE), start, most);
    find_possible(&search, big_endian);
    find_outer_sums(&search);
}
