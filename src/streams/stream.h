/* A deflate stream inside an input, the fields that describe it, and edits that keep them true. */
#ifndef MIRAGE_STREAMS_STREAM_H
#define MIRAGE_STREAMS_STREAM_H

#include "base/memory.h"
#include "streams/codec.h"

typedef enum SumKind {
    SUM_CRC,
    SUM_ADLER,
    SUM_KINDS
} SumKind;

#define SUM_BYTES 4U

typedef enum StreamFieldKind {
    STREAM_DISTANCE,   /* a length that spans the stream, or an offset beyond it */
    STREAM_PLAIN_SIZE, /* how much it holds */
    STREAM_PLAIN_SUM,  /* of what it holds */
    STREAM_OUTER_SUM   /* of the input from `from` to `to`, with the stream in between */
} StreamFieldKind;

typedef struct StreamField {
    uint32_t offset, from, to;
    uint8_t kind, sum, width;
    bool big_endian;
    bool is_off; /* it is left as it is, since it may be something else */
} StreamField;

#define MAX_STREAM_FIELDS 28U

typedef struct DeflateStream {
    uint32_t start, end;             /* of the deflate data */
    uint32_t outer_start, outer_end; /* with zlib's or gzip's header and trailer */
    uint32_t plain_size;
    uint32_t plain_sums[SUM_KINDS];
    bool is_announced; /* by a header */
    bool is_stored;
    uint32_t field_count;
    StreamField fields[MAX_STREAM_FIELDS]; /* an outer sum follows all that it covers */
} DeflateStream;

/* Starts as `{0}`; its owner frees `items`. */
typedef LIST(DeflateStream) StreamList;

static inline bool stream_field_is_sum(const StreamField *field) {
    return field->kind == STREAM_PLAIN_SUM || field->kind == STREAM_OUTER_SUM;
}

uint32_t stream_sum(SumKind kind, Bytes bytes);
/* The sum of two runs of bytes, one after the other. */
uint32_t stream_join_sums(SumKind kind, uint32_t first, uint32_t second, size_t second_size);

/* `data` is the stream's input, in which its deflate data has become `growth` bytes longer and now
 * holds `plain`. Makes the fields true, and returns false if a value is too large for its field. */
bool stream_mend(const DeflateStream *stream, uint8_t *data, int64_t growth, Bytes plain);

/* A copy of the stream's input in which it holds `plain`. Returns false as `stream_mend` does. */
bool stream_replace(const DeflateStream *stream, Codec *codec, Bytes input, Bytes plain,
                    Packing packing, Buffer *result);

/* What the stream holds, until the codec next unpacks. */
Bytes stream_plain(const DeflateStream *stream, Codec *codec, Bytes input);

#endif
