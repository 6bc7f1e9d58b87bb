#include "streams/stream.h"

#include "base/number.h"

#include <zlib.h>

uint32_t stream_sum(SumKind kind, Bytes bytes) {
    return (uint32_t)(kind == SUM_CRC ? crc32_z(0, bytes.data, bytes.size)
                                      : adler32_z(1, bytes.data, bytes.size));
}

uint32_t stream_join_sums(SumKind kind, uint32_t first, uint32_t second, size_t second_size) {
    return (uint32_t)(kind == SUM_CRC ? crc32_combine(first, second, (z_off_t)second_size)
                                      : adler32_combine(first, second, (z_off_t)second_size));
}

static size_t moved(const DeflateStream *stream, uint32_t offset, int64_t growth) {
    return (size_t)(offset + (offset >= stream->end ? growth : 0));
}

bool stream_mend(const DeflateStream *stream, uint8_t *data, int64_t growth, Bytes plain) {
    bool fits = true;
    for (uint32_t i = 0; i < stream->field_count; i++) {
        const StreamField *field = &stream->fields[i];
        if (field->is_off)
            continue;
        uint8_t *place = data + moved(stream, field->offset, growth);
        uint64_t value = number_read(place, field->width, field->big_endian);
        if (field->kind == STREAM_DISTANCE)
            value += (uint64_t)growth;
        else if (field->kind == STREAM_PLAIN_SIZE)
            value += plain.size - stream->plain_size;
        else if (field->kind == STREAM_PLAIN_SUM)
            value = stream_sum(field->sum, plain);
        else
            value = stream_sum(field->sum, (Bytes){data + field->from,
                                                   moved(stream, field->to, growth) - field->from});
        fits &= !(value >> 8 * field->width);
        number_write(place, field->width, field->big_endian, value);
    }
    return fits;
}

bool stream_replace(const DeflateStream *stream, Codec *codec, Bytes input, Bytes plain,
                    Packing packing, Buffer *result) {
    buffer_assign(result, (Bytes){input.data, stream->start});
    buffer_append(result, codec_pack(codec, plain, packing));
    buffer_append(result, (Bytes){input.data + stream->end, input.size - stream->end});
    return stream_mend(stream, result->data, (int64_t)result->size - (int64_t)input.size, plain);
}

Bytes stream_plain(const DeflateStream *stream, Codec *codec, Bytes input) {
    Bytes plain;
    size_t used;
    codec_unpack(codec, (Bytes){input.data + stream->start, stream->end - stream->start}, &plain,
                 &used);
    return plain;
}
