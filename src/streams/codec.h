/* Turns deflate data into plain bytes and back, with zlib. */
#ifndef MIRAGE_STREAMS_CODEC_H
#define MIRAGE_STREAMS_CODEC_H

#include "base/buffer.h"

typedef struct Codec Codec;

/* A stream that holds more is left alone. */
#define MAX_PLAIN_BYTES (1U << 20)

/* A stored block is a byte, its length, the complement of that, and then its plain bytes. */
#define STORED_HEADER 5U
#define MAX_STORED_BLOCK 65535U

typedef enum Packing {
    PACKING_STORED,
    PACKING_COMPRESSED
} Packing;

typedef enum DeflateWrapper {
    WRAPPER_NONE,
    WRAPPER_ZLIB,
    WRAPPER_GZIP,
    WRAPPER_COUNT
} DeflateWrapper;

Codec *codec_new(void);
void codec_free(Codec *codec);

/* Returns whether `packed` starts with whole deflate data. In either case, `used` is how much of it
 * was read, and `plain` what came of that, which is valid until the next call of this function. */
bool codec_unpack(Codec *codec, Bytes packed, Bytes *plain, size_t *used);

/* Deflate data without a wrapper, which is valid until the next call of this function. */
Bytes codec_pack(Codec *codec, Bytes plain, Packing packing);

/* One stored block in its wrapper. `plain` must fit into a block. */
void codec_wrap(Bytes plain, DeflateWrapper wrapper, Buffer *result);

/* Of RFC 1950, in two bytes. A stream with a preset dictionary cannot be read, and does not count.
 */
static inline bool codec_is_zlib_header(const uint8_t *bytes) {
    const unsigned preset = 0x20;
    return (bytes[0] & 0x8f) == 8 && !(bytes[1] & preset) && (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

/* Writes the STORED_HEADER bytes that come before `size` plain ones. */
void codec_write_stored_header(uint8_t *header, size_t size, bool is_last);

#endif
