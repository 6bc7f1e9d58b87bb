#include "runtime/compat/libfuzzer_mutate.h"

#include "runtime/base/msan.h"
#include "runtime/base/system.h"
#include "runtime/compat/libfuzzer.h"

#include <string.h>

#define MAX_STEP 35U
#define MAX_CHUNK_BITS 7U

typedef struct MutatedField {
    uint8_t *data;
    size_t size, capacity;
} MutatedField;

static uint64_t state;
static const MirageTokens *tokens;

void mirage_libfuzzer_mutate_seed(uint64_t seed, const MirageTokens *given) {
    state = seed;
    tokens = given;
}

uint64_t mirage_libfuzzer_mutate_random(uint64_t limit) {
    uint64_t bits = mirage_mix(mirage_mix(0, state += 0x2545f4914f6cdd1dU), 0);
    return (uint64_t)((__uint128_t)bits * limit >> 64);
}

static size_t below(size_t limit) {
    return mirage_libfuzzer_mutate_random(limit);
}

/* From 1 to `limit`, and mostly short. */
static size_t chunk(size_t limit) {
    size_t most = (size_t)1 << below(MAX_CHUNK_BITS);
    return 1 + below(most < limit ? most : limit);
}

static uint8_t *open_gap(MutatedField *field, size_t size) {
    size_t at = below(field->size + 1);
    memmove(field->data + at + size, field->data + at, field->size - at);
    field->size += size;
    return field->data + at;
}

static uint8_t *any_span(const MutatedField *field, size_t size) {
    return field->data + below(field->size - size + 1);
}

static bool flip_bit(MutatedField *field) {
    if (field->size)
        *any_span(field, 1) ^= 1U << below(8);
    return field->size;
}

static bool set_byte(MutatedField *field) {
    if (field->size)
        *any_span(field, 1) = (uint8_t)below(256);
    return field->size;
}

/* Adds a little to a number of either byte order, or puts one near a power of two in its place. */
static bool change_number(MutatedField *field) {
    size_t width = (size_t)1 << below(4);
    if (width > field->size)
        return false;
    uint8_t *at = any_span(field, width);
    bool swap = below(4) == 0;
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)at[swap ? width - 1 - i : i] << 8 * i;
    if (below(2))
        value += below(2) ? 1 + below(MAX_STEP) : ~below(MAX_STEP);
    else
        value = (below(4) ? UINT64_C(1) << below(8 * width) : 0) - below(2);
    for (size_t i = 0; i < width; i++)
        at[swap ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return true;
}

static bool erase(MutatedField *field) {
    if (field->size < 2)
        return false;
    size_t size = chunk(field->size - 1);
    uint8_t *at = any_span(field, size);
    field->size -= size;
    memmove(at, at + size, field->size - (size_t)(at - field->data));
    return true;
}

static bool insert(MutatedField *field) {
    if (field->size == field->capacity)
        return false;
    size_t size = chunk(field->capacity - field->size);
    memset(open_gap(field, size), (int)below(256), size);
    return true;
}

/* Over as many bytes, or between two. */
static bool place(MutatedField *field, const uint8_t *bytes, size_t size) {
    bool can_grow = size <= field->capacity - field->size;
    if (size <= field->size && (!can_grow || below(2)))
        memcpy(any_span(field, size), bytes, size);
    else if (can_grow)
        memcpy(open_gap(field, size), bytes, size);
    else
        return false;
    return true;
}

static bool copy_part(MutatedField *field) {
    if (!field->size)
        return false;
    uint8_t part[1U << MAX_CHUNK_BITS];
    size_t size = chunk(field->size);
    return place(field, memcpy(part, any_span(field, size), size), size);
}

static const MirageToken *any_token(void) {
    return tokens && tokens->count ? &tokens->items[below(tokens->count)] : NULL;
}

static bool place_token(MutatedField *field) {
    const MirageToken *token = any_token();
    return token && place(field, token->bytes, token->size);
}

/* A field is often compared as a whole. A number keeps its width, which is also its capacity. */
static bool become_token(MutatedField *field) {
    const MirageToken *token = any_token();
    if (!token || token->size > field->capacity)
        return false;
    if (field->size == field->capacity && field->size <= sizeof(uint64_t))
        memset(field->data, 0, field->size);
    else
        field->size = token->size;
    memcpy(field->data, token->bytes, token->size);
    return true;
}

static bool (*const changes[])(MutatedField *field) = {
    flip_bit, set_byte, change_number, erase, insert, copy_part, place_token, become_token};

/* NOLINTNEXTLINE(readability-non-const-parameter): changed through the field */
size_t mirage_libfuzzer_mutate(uint8_t *data, size_t size, size_t capacity) {
    MutatedField field = {data, size < capacity ? size : capacity, capacity};
    while (capacity && !changes[below(sizeof changes / sizeof *changes)](&field))
        continue;
    mirage_msan_unpoison(data, field.size);
    return field.size;
}

/* Not weak: it must displace the stand-in of libprotobuf-mutator, which changes nothing. */
MIRAGE_EXPORT size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity) {
    return mirage_libfuzzer_mutate(data, size, capacity);
}
