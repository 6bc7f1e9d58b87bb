#include "streams/sealer.h"

#include "base/hash.h"
#include "streams/stream_finder.h"

#include <string.h>

/* Parents change every few hundred runs, and the same ones keep coming back. */
#define REMEMBERED_PARENTS 512U

typedef struct KnownParent {
    uint64_t hash;
    size_t size;
    StreamList streams;
} KnownParent;

struct Sealer {
    Codec *codec;
    Buffer parent;
    const StreamList *streams; /* of that, or NULL until they are needed */
    KnownParent known[REMEMBERED_PARENTS];
};

Sealer *sealer_new(void) {
    Sealer *sealer = memory_new(1, sizeof *sealer);
    sealer->codec = codec_new();
    return sealer;
}

void sealer_free(Sealer *sealer) {
    if (!sealer)
        return;
    for (size_t i = 0; i < REMEMBERED_PARENTS; i++)
        free(sealer->known[i].streams.items);
    codec_free(sealer->codec);
    buffer_free(&sealer->parent);
    free(sealer);
}

void sealer_set_parent(Sealer *sealer, Bytes parent) {
    if (!sealer)
        return;
    buffer_assign(&sealer->parent, parent);
    sealer->streams = NULL;
}

static const StreamList *streams_of_parent(Sealer *sealer) {
    Bytes parent = buffer_bytes(&sealer->parent);
    uint64_t hash = hash_bytes(parent);
    KnownParent *known = &sealer->known[hash % REMEMBERED_PARENTS];
    if (known->hash != hash || known->size != parent.size)
        streams_find(sealer->codec, parent, 0, SEARCH_STORED, &known->streams);
    known->hash = hash;
    known->size = parent.size;
    return &known->streams;
}

static void seal_changed(Sealer *sealer, const DeflateStream *stream, uint8_t *mutant) {
    Bytes packed = {mutant + stream->start, stream->end - stream->start}, plain;
    size_t used;
    if (memcmp(packed.data, sealer->parent.data + stream->start, packed.size) != 0 &&
        codec_unpack(sealer->codec, packed, &plain, &used) && used == packed.size)
        stream_mend(stream, mutant, 0, plain);
}

static bool seal_resized(Bytes parent, const DeflateStream *stream, uint8_t *mutant, size_t size) {
    size_t head = stream->start + STORED_HEADER, tail = parent.size - stream->end;
    bool is_one_block = head + stream->plain_size == stream->end;
    if (!is_one_block || size < head + tail || size - head - tail > MAX_STORED_BLOCK ||
        memcmp(mutant, parent.data, head) != 0 ||
        memcmp(mutant + size - tail, parent.data + stream->end, tail) != 0)
        return false;
    Bytes plain = {mutant + head, size - head - tail};
    codec_write_stored_header(mutant + stream->start, plain.size, true);
    stream_mend(stream, mutant, (int64_t)size - (int64_t)parent.size, plain);
    return true;
}

void sealer_seal(Sealer *sealer, uint8_t *mutant, size_t size) {
    if (!sealer || !sealer->parent.size)
        return;
    if (!sealer->streams)
        sealer->streams = streams_of_parent(sealer);
    Bytes parent = buffer_bytes(&sealer->parent);
    for (size_t i = 0; i < sealer->streams->count; i++) {
        const DeflateStream *stream = &sealer->streams->items[i];
        if (size == parent.size)
            seal_changed(sealer, stream, mutant);
        else if (seal_resized(parent, stream, mutant, size))
            return;
    }
}
