/* Mutators that fill, copy, move and delete chunks of the input itself. */
#include "mutate/aimed.h"
#include "mutate/edit.h"
#include "mutate/mutators.h"

static Bytes own_chunk(const Mutant *mutant, Rng *rng, size_t limit) {
    return edit_chunk_of((Bytes){mutant->data, mutant->size}, rng, limit);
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
               : way == 4 ? edit_letter(material, rng)
                          : (uint8_t)edit_boundary(rng, 1),
               size);
}

bool mutator_fill_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    if (!mutant->size)
        return false;
    size_t size = mutant_draw_length(rng, mutant->size);
    fill(mutant->data + edit_place(mutant, material, rng, size), size, material, rng);
    return true;
}

bool mutator_copy_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    return edit_overwrite(mutant, material, rng, own_chunk(mutant, rng, mutant->size / 2));
}

bool mutator_swap_chunks(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size < 2)
        return false;
    size_t size = mutant_draw_length(rng, mutant->size / 2);
    uint8_t *first = mutant->data + rng_below(rng, mutant->size - size + 1);
    uint8_t *second = mutant->data + edit_place(mutant, material, rng, size);
    for (size_t i = 0; i < size; i++) {
        uint8_t kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
    return true;
}

bool mutator_insert_fill(Mutant *mutant, const Material *material, Rng *rng) {
    if (!edit_room(mutant))
        return false;
    size_t size = mutant_draw_length(rng, edit_room(mutant));
    fill(edit_open_gap(mutant, edit_place(mutant, material, rng, 0), size), size, material, rng);
    return true;
}

bool mutator_clone_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    Bytes chunk = own_chunk(mutant, rng, edit_room(mutant));
    if (!chunk.size)
        return false;
    size_t from = (size_t)(chunk.data - mutant->data);
    size_t to = edit_place(mutant, material, rng, 0);
    uint8_t *gap = edit_open_gap(mutant, to, chunk.size);
    size_t before = from < to ? MIN(chunk.size, to - from) : 0;
    memcpy(gap, mutant->data + from, before);
    memcpy(gap + before, mutant->data + from + before + chunk.size, chunk.size - before);
    return true;
}

/* Reaches limits on depth and count, which single copies approach too slowly. */
bool mutator_repeat_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    size_t limit = MIN(mutant->size, edit_room(mutant));
    if (!limit)
        return false;
    size_t size = mutant_draw_length(rng, limit);
    return aimed_repeat(mutant, edit_place(mutant, material, rng, size), size, rng);
}

bool mutator_delete_chunk(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size < 2)
        return false;
    size_t size = mutant_draw_length(rng, mutant->size - 1);
    edit_close_gap(mutant, edit_place(mutant, material, rng, size), size);
    return true;
}

bool mutator_cut_tail(Mutant *mutant, const Material *material, Rng *rng) {
    if (!mutant->size)
        return false;
    mutant->size = edit_place(mutant, material, rng, 1);
    return true;
}

bool mutator_add_tail(Mutant *mutant, const Material *material, Rng *rng) {
    if (!edit_room(mutant))
        return false;
    size_t size = rng_one_in(rng, 2) ? mutant_draw_length(rng, edit_room(mutant))
                                     : 1 + rng_below(rng, edit_room(mutant));
    mutant->cursor = mutant->size;
    fill(edit_open_gap(mutant, mutant->size, size), size, material, rng);
    return true;
}
