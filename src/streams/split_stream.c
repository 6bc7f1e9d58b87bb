#include "streams/split_stream.h"

#include "base/number.h"
#include "streams/stream.h"

#include <string.h>

#define LENGTH 4U
#define TAG 4U
#define HEADER (LENGTH + TAG)

typedef struct RecordRow {
    Bytes input;
    size_t start, trailer;
    bool big_endian;
} RecordRow;

static size_t length_at(const RecordRow *row, size_t offset) {
    return number_read(row->input.data + offset, LENGTH, row->big_endian);
}

/* The end of the record at `offset`, or 0 if there is none with the row's tag. */
static size_t end_of(const RecordRow *row, size_t offset) {
    const uint8_t *data = row->input.data;
    if (offset + HEADER > row->input.size ||
        memcmp(data + offset + LENGTH, data + row->start + LENGTH, TAG) != 0)
        return 0;
    size_t end = offset + HEADER + length_at(row, offset) + row->trailer;
    return end <= row->input.size ? end : 0;
}

static uint32_t sum_of(const uint8_t *record, size_t length) {
    return stream_sum(SUM_CRC, (Bytes){record + LENGTH, TAG + length});
}

static void join(const RecordRow *row, Buffer *result) {
    const uint8_t *data = row->input.data, *first = data + row->start;
    buffer_assign(result, (Bytes){data, row->start + HEADER});
    size_t next = row->start;
    for (size_t end; (end = end_of(row, next)); next = end)
        buffer_append(result, (Bytes){data + next + HEADER, length_at(row, next)});
    size_t length = result->size - row->start - HEADER, old = length_at(row, row->start);
    buffer_append(result,
                  (Bytes){data + next - row->trailer, row->input.size - next + row->trailer});
    uint8_t *joined = result->data + row->start;
    number_write(joined, LENGTH, row->big_endian, length);
    if (row->trailer &&
        number_read(first + HEADER + old, SUM_BYTES, row->big_endian) == sum_of(first, old))
        number_write(joined + HEADER + length, SUM_BYTES, row->big_endian, sum_of(joined, length));
}

bool split_stream_join(Bytes input, Buffer *result) {
    for (size_t start = 0; start + HEADER + 2 <= input.size; start++)
        for (unsigned form = 0; form < 4 && codec_is_zlib_header(input.data + start + HEADER);
             form++) {
            RecordRow row = {input, start, form / 2 ? SUM_BYTES : 0, form % 2};
            size_t end = end_of(&row, start);
            if (end && end_of(&row, end)) {
                join(&row, result);
                return true;
            }
        }
    return false;
}
