#include "streams/codec.h"

#include "base/memory.h"
#include "base/number.h"

#define ZLIB_CONST
#include <zlib.h>

#define RAW_WINDOW (-MAX_WBITS)
#define GZIP_WINDOW (MAX_WBITS + 16)
/* Each use of the compressor clears a table, whose size this sets. */
#define MEMORY_LEVEL 5

struct Codec {
    z_stream unpacker, packer; /* the packer starts at its first use */
    uint8_t *plain;
    Buffer packed;
};

/* With fixed parameters, zlib can only lack memory. */
static void expect(int status, int wanted) {
    if (status != wanted)
        abort();
}

Codec *codec_new(void) {
    Codec *codec = memory_new(1, sizeof *codec);
    codec->plain = memory_map(MAX_PLAIN_BYTES);
    expect(inflateInit2(&codec->unpacker, RAW_WINDOW), Z_OK);
    return codec;
}

void codec_free(Codec *codec) {
    if (!codec)
        return;
    inflateEnd(&codec->unpacker);
    if (codec->packer.state)
        deflateEnd(&codec->packer);
    memory_unmap(codec->plain, MAX_PLAIN_BYTES);
    buffer_free(&codec->packed);
    free(codec);
}

bool codec_unpack(Codec *codec, Bytes packed, Bytes *plain, size_t *used) {
    z_stream *stream = &codec->unpacker;
    inflateReset(stream);
    stream->next_in = packed.data;
    stream->avail_in = (uInt)packed.size;
    stream->next_out = codec->plain;
    stream->avail_out = MAX_PLAIN_BYTES;
    bool is_whole = inflate(stream, Z_FINISH) == Z_STREAM_END;
    *plain = (Bytes){codec->plain, stream->total_out};
    *used = stream->total_in;
    return is_whole;
}

void codec_write_stored_header(uint8_t *header, size_t size, bool is_last) {
    header[0] = is_last;
    number_write(header + 1, 2, false, size);
    number_write(header + 3, 2, false, ~size);
}

/* zlib's own stored blocks end wherever its buffers do. These are as long as they can be. */
static void store(Bytes plain, Buffer *packed) {
    packed->size = 0;
    size_t done = 0;
    do {
        size_t size = MIN(plain.size - done, MAX_STORED_BLOCK);
        uint8_t header[STORED_HEADER];
        codec_write_stored_header(header, size, done + size == plain.size);
        buffer_append(packed, (Bytes){header, sizeof header});
        if (size)
            buffer_append(packed, (Bytes){plain.data + done, size});
        done += size;
    } while (done < plain.size);
}

static void deflate_all(z_stream *stream, Bytes plain, Buffer *packed) {
    buffer_resize(packed, deflateBound(stream, plain.size) + STORED_HEADER);
    stream->next_in = plain.data;
    stream->avail_in = (uInt)plain.size;
    stream->next_out = packed->data;
    stream->avail_out = (uInt)packed->size;
    expect(deflate(stream, Z_FINISH), Z_STREAM_END);
    packed->size = stream->total_out;
}

static void start_packer(z_stream *stream, int level, int window) {
    expect(deflateInit2(stream, level, Z_DEFLATED, window, MEMORY_LEVEL, Z_DEFAULT_STRATEGY), Z_OK);
}

Bytes codec_pack(Codec *codec, Bytes plain, Packing packing) {
    if (packing == PACKING_STORED) {
        store(plain, &codec->packed);
        return buffer_bytes(&codec->packed);
    }
    if (!codec->packer.state)
        start_packer(&codec->packer, Z_BEST_SPEED, RAW_WINDOW);
    deflateReset(&codec->packer);
    deflate_all(&codec->packer, plain, &codec->packed);
    return buffer_bytes(&codec->packed);
}

void codec_wrap(Bytes plain, DeflateWrapper wrapper, Buffer *result) {
    static const int windows[] = {
        [WRAPPER_NONE] = RAW_WINDOW, [WRAPPER_ZLIB] = MAX_WBITS, [WRAPPER_GZIP] = GZIP_WINDOW};
    z_stream stream = {0};
    start_packer(&stream, Z_NO_COMPRESSION, windows[wrapper]);
    deflate_all(&stream, plain, result);
    deflateEnd(&stream);
}
