#include "corpus/packing.h"

#include "abi/bucket.h"

/* A hit's byte holds its bucket, and above that its counter's distance from the previous one. A
 * distance that does not fit follows in groups of seven bits, the lowest first. */
#define BUCKET_BITS 3
#define FAR (UINT8_MAX >> BUCKET_BITS)
#define MORE 0x80U
#define MAX_HIT_BYTES 5

Bytes trace_pack(Trace trace) {
    uint8_t *room = memory_new(trace.size, MAX_HIT_BYTES);
    size_t size = 0;
    uint32_t previous = 0;
    for (size_t i = 0; i < trace.size; i++) {
        uint32_t distance = hit_counter(trace.hits[i]) - previous;
        previous += distance;
        unsigned bucket = (unsigned)__builtin_ctz(mirage_bucket(hit_count(trace.hits[i])) | MORE);
        room[size++] = (uint8_t)(MIN(distance, FAR) << BUCKET_BITS | bucket);
        if (distance < FAR)
            continue;
        for (; distance >= MORE; distance /= MORE)
            room[size++] = (uint8_t)(distance | MORE);
        room[size++] = (uint8_t)distance;
    }
    Bytes packed = {memory_copy(room, size), size};
    free(room);
    return packed;
}

Trace trace_unpack(Bytes packed, HitList *room) {
    static const uint8_t lowest[] = {1, 2, 3, 4, 8, 16, 32, 128};
    LIST_RESERVE(room, packed.size);
    size_t count = 0;
    uint32_t counter = 0;
    for (size_t at = 0; at < packed.size;) {
        uint8_t first = packed.data[at++];
        bool far = first >> BUCKET_BITS == FAR;
        counter += far ? 0 : first >> BUCKET_BITS;
        for (uint32_t scale = 1; far; scale *= MORE) {
            far = packed.data[at] & MORE;
            counter += packed.data[at++] % MORE * scale;
        }
        room->items[count++] = counter << 8 | lowest[first % COUNT_OF(lowest)];
    }
    return (Trace){room->items, count};
}
