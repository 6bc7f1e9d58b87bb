/* Mutators that take chunks from another input. */
#include "mutate/edit.h"
#include "mutate/mutators.h"

/* What made the partner new may do so here too. Returns false for the draws that ignore it. */
static bool draw_focus(const Material *material, Rng *rng, size_t limit, size_t *offset) {
    if (!material->partner_focus || material->partner_focus > limit || rng_one_in(rng, 2))
        return false;
    *offset = material->partner_focus - 1;
    return true;
}

static Bytes partner_chunk(const Material *material, Rng *rng, size_t limit) {
    Bytes whole = material->partner, chunk = edit_chunk_of(whole, rng, limit);
    size_t focus = 0;
    if (chunk.size && draw_focus(material, rng, whole.size, &focus)) {
        size_t before = rng_below(rng, chunk.size);
        size_t start = focus - MIN(focus, before);
        chunk.data = whole.data + MIN(start, whole.size - chunk.size);
    }
    return chunk;
}

bool mutator_splice_over(Mutant *mutant, const Material *material, Rng *rng) {
    return edit_overwrite(mutant, material, rng, partner_chunk(material, rng, mutant->size));
}

/* Relatives share their layout, so a chunk that keeps its offset keeps its meaning. The chunk
 * starts where the two differ. */
bool mutator_splice_in_place(Mutant *mutant, const Material *material, Rng *rng) {
    size_t common = MIN(mutant->size, material->partner.size);
    size_t offset = 0;
    if (!draw_focus(material, rng, common, &offset))
        offset = rng_below(rng, common);
    size_t end = MIN(common, offset + 512);
    while (offset < end && mutant->data[offset] == material->partner.data[offset])
        offset++;
    if (offset == end)
        return false;
    size_t size = 4 * mutant_draw_length(rng, common);
    memcpy(mutant->data + offset, material->partner.data + offset, MIN(size, common - offset));
    mutant->cursor = offset;
    return true;
}

bool mutator_splice_insert(Mutant *mutant, const Material *material, Rng *rng) {
    return edit_insert(mutant, material, rng, partner_chunk(material, rng, edit_room(mutant)));
}

bool mutator_splice_tail(Mutant *mutant, const Material *material, Rng *rng) {
    Bytes partner = material->partner;
    if (!partner.size)
        return false;
    size_t cut = edit_place(mutant, material, rng, 0);
    size_t from = cut < partner.size && rng_one_in(rng, 2) ? cut : rng_below(rng, partner.size);
    size_t size = MIN(partner.size - from, mutant->capacity - cut);
    return edit_replace(mutant, cut, mutant->size - cut, (Bytes){partner.data + from, size});
}
