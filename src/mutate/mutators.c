#include "mutate/mutators.h"

#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_DELTA 35
/* A change this close to the previous one is likely to touch the same record. */
#define NEARBY 16
#define MAX_DIGITS 18

size_t mutate_length(Rng *rng, size_t limit) {
    static const uint16_t scales[16] = {1, 2, 2, 4, 4, 4, 8, 8, 8, 16, 16, 32, 32, 64, 256, 4096};
    size_t scale = scales[rng_below(rng, COUNT_OF(scales))];
    return 1 + rng_below(rng, MIN(limit, scale));
}

/* An offset at which `span` bytes of the mutant start. */
static size_t place(Mutant *mutant, const Material *material, Rng *rng, size_t span) {
    size_t last = mutant->size - span;
    size_t offset = SIZE_MAX;
    uint64_t way = rng_below(rng, 8);
    if (way < 2 && mutant->cursor != SIZE_MAX)
        offset = mutant->cursor + rng_below(rng, NEARBY + NEARBY) - NEARBY;
    else if (way == 2 && span == 0 && rng_one_in(rng, 2))
        offset = last;
    else if (way >= 4 && material->hot_count)
        offset = material->hot[rng_below(rng, material->hot_count)];
    return mutant->cursor = offset <= last ? offset : rng_below(rng, last + 1);
}

static size_t room(const Mutant *mutant) {
    return mutant->capacity - mutant->size;
}

/* Returns the gap, whose bytes are unspecified. */
static uint8_t *open_gap(Mutant *mutant, size_t offset, size_t size) {
    memmove(mutant->data + offset + size, mutant->data + offset, mutant->size - offset);
    mutant->size += size;
    return mutant->data + offset;
}

static void close_gap(Mutant *mutant, size_t offset, size_t size) {
    mutant->size -= size;
    memmove(mutant->data + offset, mutant->data + offset + size, mutant->size - offset);
}

static bool insert(Mutant *mutant, const Material *material, Rng *rng, Bytes bytes) {
    if (!bytes.size || bytes.size > room(mutant))
        return false;
    memcpy(open_gap(mutant, place(mutant, material, rng, 0), bytes.size), bytes.data, bytes.size);
    return true;
}

static bool overwrite(Mutant *mutant, const Material *material, Rng *rng, Bytes bytes) {
    if (!bytes.size || bytes.size > mutant->size)
        return false;
    memmove(mutant->data + place(mutant, material, rng, bytes.size), bytes.data, bytes.size);
    return true;
}

static Bytes chunk_of(Bytes whole, Rng *rng, size_t limit) {
    if (!whole.size || !limit)
        return (Bytes){0};
    size_t size = mutate_length(rng, MIN(whole.size, limit));
    return (Bytes){whole.data + rng_below(rng, whole.size - size + 1), size};
}

/* What made the partner new may do so here too. Returns false for the draws that ignore it. */
static bool draw_focus(const Material *material, Rng *rng, size_t limit, size_t *offset) {
    if (!material->partner_focus || material->partner_focus > limit || rng_one_in(rng, 2))
        return false;
    *offset = material->partner_focus - 1;
    return true;
}

static Bytes partner_chunk(const Material *material, Rng *rng, size_t limit) {
    Bytes whole = material->partner, chunk = chunk_of(whole, rng, limit);
    size_t focus = 0;
    if (chunk.size && draw_focus(material, rng, whole.size, &focus)) {
        size_t before = rng_below(rng, chunk.size);
        size_t start = focus - MIN(focus, before);
        chunk.data = whole.data + MIN(start, whole.size - chunk.size);
    }
    return chunk;
}

static Bytes own_chunk(const Mutant *mutant, Rng *rng, size_t limit) {
    return chunk_of((Bytes){mutant->data, mutant->size}, rng, limit);
}

/* A value at which programs tend to change their behaviour. */
static uint64_t boundary(Rng *rng, size_t width) {
    static const uint16_t common[] = {0, 0, 1, 1, 2, 3, 4, 8, 10, 16, 32, 64, 100, 255, 1000, 4096};
    switch (rng_below(rng, 4)) {
    case 0:
        return common[rng_below(rng, COUNT_OF(common))];
    case 1:
        return ~rng_below(rng, rng_one_in(rng, 2) ? 1 : 8);
    case 2:
        return (UINT64_C(1) << (width * 8 - 1)) - rng_below(rng, 2);
    default:
        return (UINT64_C(1) << rng_below(rng, width * 8)) + rng_below(rng, 3) - 1;
    }
}

static uint64_t delta(Rng *rng) {
    uint64_t size = 1 + rng_below(rng, rng_one_in(rng, 2) ? 4 : MAX_DELTA);
    return rng_one_in(rng, 2) ? size : -size;
}

/* Most syntax is punctuation, and most of the rest is what inputs already hold. */
static uint8_t letter(const Material *material, Rng *rng) {
    static const char marks[] = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \n01";
    uint64_t way = rng_below(rng, 3);
    if (way == 0 && material->partner.size)
        return material->partner.data[rng_below(rng, material->partner.size)];
    return (uint8_t)(way == 1 ? marks[rng_below(rng, sizeof marks - 1)]
                              : ' ' + (int)rng_below(rng, 95));
}

static Bytes token(const Material *material, Rng *rng) {
    size_t first = rng_below(rng, DICTIONARY_SLOTS);
    for (size_t i = 0; i < DICTIONARY_SLOTS; i++) {
        const Dictionary *dictionary = material->dictionaries[(first + i) % DICTIONARY_SLOTS];
        if (dictionary && dictionary_count(dictionary))
            return dictionary_token(dictionary, rng_below(rng, dictionary_count(dictionary)));
    }
    return (Bytes){0};
}

static bool flip_bit(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size)
        mutant->data[place(mutant, material, rng, 1)] ^= 1U << rng_below(rng, 8);
    return mutant->size;
}

static bool random_byte(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size)
        mutant->data[place(mutant, material, rng, 1)] ^= 1 + rng_below(rng, UINT8_MAX);
    return mutant->size;
}

static bool small_byte(Mutant *mutant, const Material *material, Rng *rng) {
    uint8_t value = (uint8_t)rng_below(rng, rng_one_in(rng, 2) ? 8 : 40);
    return overwrite(mutant, material, rng, (Bytes){&value, 1});
}

static bool set_letter(Mutant *mutant, const Material *material, Rng *rng) {
    uint8_t value = letter(material, rng);
    return overwrite(mutant, material, rng, (Bytes){&value, 1});
}

static size_t any_width(Rng *rng) {
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 4, 4, 8};
    return widths[rng_below(rng, COUNT_OF(widths))];
}

static bool set_number(Mutant *mutant, const Material *material, Rng *rng, size_t width,
                       uint64_t value) {
    uint8_t bytes[8];
    number_write(bytes, width, rng_one_in(rng, 2), value);
    return overwrite(mutant, material, rng, (Bytes){bytes, width});
}

static bool set_boundary(Mutant *mutant, const Material *material, Rng *rng) {
    size_t width = any_width(rng);
    return set_number(mutant, material, rng, width, boundary(rng, width));
}

/* A value that could be a length or an offset in this input. */
static bool set_offset(Mutant *mutant, const Material *material, Rng *rng) {
    size_t width = (size_t)2 << rng_below(rng, 2);
    return set_number(mutant, material, rng, width, rng_below(rng, mutant->size + 1));
}

static bool add_delta(Mutant *mutant, const Material *material, Rng *rng) {
    size_t width = any_width(rng);
    if (width > mutant->size)
        return false;
    uint8_t *field = mutant->data + place(mutant, material, rng, width);
    bool big_endian = rng_one_in(rng, 2);
    number_write(field, width, big_endian, number_read(field, width, big_endian) + delta(rng));
    return true;
}

/* One value throughout, or noise. */
static void fill(uint8_t *bytes, size_t size, const Material *material, Rng *rng) {
    uint64_t way = rng_below(rng, 6);
    if (way < 2)
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)rng_next(rng);
    else
        memset(bytes,
               way < 4    ? 0
               : way == 4 ? letter(material, rng)
                          : (uint8_t)boundary(rng, 1),
               size);
}

static bool fill_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    if (!mutant->size)
        return false;
    size_t size = mutate_length(rng, mutant->size);
    fill(mutant->data + place(mutant, material, rng, size), size, material, rng);
    return true;
}

static bool copy_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    return overwrite(mutant, material, rng, own_chunk(mutant, rng, mutant->size / 2));
}

static bool swap_chunks(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size < 2)
        return false;
    size_t size = mutate_length(rng, mutant->size / 2);
    uint8_t *first = mutant->data + rng_below(rng, mutant->size - size + 1);
    uint8_t *second = mutant->data + place(mutant, material, rng, size);
    for (size_t i = 0; i < size; i++) {
        uint8_t kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
    return true;
}

static bool splice_over(Mutant *mutant, const Material *material, Rng *rng) {
    return overwrite(mutant, material, rng, partner_chunk(material, rng, mutant->size));
}

/* Relatives share their layout, so a chunk that keeps its offset keeps its meaning. The chunk
 * starts where the two differ. */
static bool splice_in_place(Mutant *mutant, const Material *material, Rng *rng) {
    size_t common = MIN(mutant->size, material->partner.size);
    size_t offset = 0;
    if (!draw_focus(material, rng, common, &offset))
        offset = rng_below(rng, common);
    size_t end = MIN(common, offset + 512);
    while (offset < end && mutant->data[offset] == material->partner.data[offset])
        offset++;
    if (offset == end)
        return false;
    size_t size = 4 * mutate_length(rng, common);
    memcpy(mutant->data + offset, material->partner.data + offset, MIN(size, common - offset));
    mutant->cursor = offset;
    return true;
}

static bool token_over(Mutant *mutant, const Material *material, Rng *rng) {
    return overwrite(mutant, material, rng, token(material, rng));
}

static bool token_insert(Mutant *mutant, const Material *material, Rng *rng) {
    static const uint8_t separators[] = {' ', ' ', '\n', '\n', ',', '\0'};
    Bytes bytes = token(material, rng);
    if (!insert(mutant, material, rng, bytes))
        return false;
    /* A word is often recognised only apart from its neighbours. */
    size_t ends[] = {mutant->cursor + bytes.size, mutant->cursor};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (room(mutant) && rng_one_in(rng, 6))
            *open_gap(mutant, ends[i], 1) = separators[rng_below(rng, sizeof separators)];
    return true;
}

static bool in_word(uint8_t byte) {
    return isalnum(byte) || byte == '_';
}

static bool replace(Mutant *mutant, size_t offset, size_t removed, Bytes bytes) {
    if (!bytes.size || bytes.size > room(mutant) + removed)
        return false;
    close_gap(mutant, offset, removed);
    memcpy(open_gap(mutant, offset, bytes.size), bytes.data, bytes.size);
    return true;
}

static bool token_for_word(Mutant *mutant, const Material *material, Rng *rng) {
    size_t start = place(mutant, material, rng, 0);
    size_t end = start;
    while (start > 0 && in_word(mutant->data[start - 1]))
        start--;
    while (end < mutant->size && in_word(mutant->data[end]))
        end++;
    return end > start && replace(mutant, start, end - start, token(material, rng));
}

static bool change_decimal(Mutant *mutant, const Material *material, Rng *rng) {
    size_t start = place(mutant, material, rng, 0);
    size_t limit = MIN(mutant->size, start + 64);
    while (start < limit && !isdigit(mutant->data[start]))
        start++;
    size_t end = start;
    uint64_t value = 0;
    for (; end < limit && end - start < MAX_DIGITS && isdigit(mutant->data[end]); end++)
        value = value * 10 + mutant->data[end] - '0';
    if (end == start)
        return false;
    value = rng_one_in(rng, 2) ? value + delta(rng) : boundary(rng, any_width(rng));
    char text[24];
    int size = snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
    return replace(mutant, start, end - start, (Bytes){(const uint8_t *)text, (size_t)size});
}

static bool insert_letters(Mutant *mutant, const Material *material, Rng *rng) {
    uint8_t letters[3];
    size_t size = rng_one_in(rng, 3) ? 2 + rng_below(rng, 2) : 1;
    for (size_t i = 0; i < size; i++)
        letters[i] = letter(material, rng);
    return insert(mutant, material, rng, (Bytes){letters, size});
}

static bool insert_fill(Mutant *mutant, const Material *material, Rng *rng) {
    if (!room(mutant))
        return false;
    size_t size = mutate_length(rng, room(mutant));
    fill(open_gap(mutant, place(mutant, material, rng, 0), size), size, material, rng);
    return true;
}

static bool clone_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    Bytes chunk = own_chunk(mutant, rng, room(mutant));
    if (!chunk.size)
        return false;
    size_t from = (size_t)(chunk.data - mutant->data);
    size_t to = place(mutant, material, rng, 0);
    uint8_t *gap = open_gap(mutant, to, chunk.size);
    size_t before = from < to ? MIN(chunk.size, to - from) : 0;
    memcpy(gap, mutant->data + from, before);
    memcpy(gap + before, mutant->data + from + before + chunk.size, chunk.size - before);
    return true;
}

bool mutate_repeat(Mutant *mutant, size_t offset, size_t size, Rng *rng) {
    if (!size || size > room(mutant) || offset + size > mutant->size)
        return false;
    size_t copies = mutate_length(rng, room(mutant) / size);
    uint8_t *gap = open_gap(mutant, offset + size, copies * size);
    for (size_t i = 0; i < copies; i++)
        memcpy(gap + i * size, mutant->data + offset, size);
    return true;
}

/* Reaches limits on depth and count, which single copies approach too slowly. */
static bool repeat_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    size_t limit = MIN(mutant->size, room(mutant));
    if (!limit)
        return false;
    size_t size = mutate_length(rng, limit);
    return mutate_repeat(mutant, place(mutant, material, rng, size), size, rng);
}

static bool delete_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size < 2)
        return false;
    size_t size = mutate_length(rng, mutant->size - 1);
    close_gap(mutant, place(mutant, material, rng, size), size);
    return true;
}

static bool splice_insert(Mutant *mutant, const Material *material, Rng *rng) {
    return insert(mutant, material, rng, partner_chunk(material, rng, room(mutant)));
}

static bool splice_tail(Mutant *mutant, const Material *material, Rng *rng) {
    Bytes partner = material->partner;
    if (!partner.size)
        return false;
    size_t cut = place(mutant, material, rng, 0);
    size_t from = cut < partner.size && rng_one_in(rng, 2) ? cut : rng_below(rng, partner.size);
    size_t size = MIN(partner.size - from, mutant->capacity - cut);
    return replace(mutant, cut, mutant->size - cut, (Bytes){partner.data + from, size});
}

static bool cut_tail(Mutant *mutant, const Material *material, Rng *rng) {
    if (!mutant->size)
        return false;
    mutant->size = place(mutant, material, rng, 1);
    return true;
}

static bool add_tail(Mutant *mutant, const Material *material, Rng *rng) {
    if (!room(mutant))
        return false;
    size_t size =
        rng_one_in(rng, 2) ? mutate_length(rng, room(mutant)) : 1 + rng_below(rng, room(mutant));
    mutant->cursor = mutant->size;
    fill(open_gap(mutant, mutant->size, size), size, material, rng);
    return true;
}

const Mutator mutators[MUTATOR_COUNT] = {
    {"flip_bit", flip_bit, 8, 0},
    {"random_byte", random_byte, 10, 0},
    {"small_byte", small_byte, 6, 0},
    {"set_letter", set_letter, 5, 0},
    {"set_boundary", set_boundary, 10, 0},
    {"set_offset", set_offset, 3, 0},
    {"add_delta", add_delta, 8, 0},
    {"fill_chunk", fill_chunk, 3, 0},
    {"copy_chunk", copy_chunk, 5, 0},
    {"swap_chunks", swap_chunks, 2, 0},
    {"splice_over", splice_over, 5, 0},
    {"splice_in_place", splice_in_place, 5, 0},
    {"token_over", token_over, 4, MUTATOR_TOKEN},
    {"token_insert", token_insert, 4, MUTATOR_TOKEN | MUTATOR_RESIZES},
    {"token_for_word", token_for_word, 2, MUTATOR_TOKEN | MUTATOR_RESIZES},
    {"change_decimal", change_decimal, 2, MUTATOR_RESIZES},
    {"insert_letters", insert_letters, 5, MUTATOR_RESIZES},
    {"insert_fill", insert_fill, 3, MUTATOR_RESIZES},
    {"clone_chunk", clone_chunk, 5, MUTATOR_RESIZES},
    {"repeat_chunk", repeat_chunk, 2, MUTATOR_RESIZES},
    {"delete_chunk", delete_chunk, 6, MUTATOR_RESIZES},
    {"splice_insert", splice_insert, 7, MUTATOR_RESIZES},
    {"splice_tail", splice_tail, 3, MUTATOR_RESIZES},
    {"cut_tail", cut_tail, 1, MUTATOR_RESIZES},
    {"add_tail", add_tail, 2, 0},
};

void mutate_offsets(Mutant *mutant, const uint32_t *offsets, size_t count, Rng *rng) {
    uint64_t way = rng_below(rng, 16);
    if (way == 0) {
        uint8_t value = rng_one_in(rng, 2) ? 0 : (uint8_t)boundary(rng, 1);
        for (size_t i = 0; i < count; i++)
            if (offsets[i] < mutant->size)
                mutant->data[offsets[i]] = value;
    }
    for (size_t changes = way < 12 ? 1 : way - 10; changes && count; changes--) {
        uint32_t offset = offsets[rng_below(rng, count)];
        if (offset >= mutant->size)
            continue;
        uint8_t *byte = &mutant->data[offset];
        uint64_t kind = rng_below(rng, 8);
        *byte = (uint8_t)(kind == 0   ? boundary(rng, 1)
                          : kind == 1 ? *byte + delta(rng)
                                      : rng_next(rng));
    }
}
