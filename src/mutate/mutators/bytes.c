/* Mutators of single bytes and letters. */
#include "mutate/edit.h"
#include "mutate/mutators.h"

bool mutator_flip_bit(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size)
        mutant->data[edit_place(mutant, material, rng, 1)] ^= 1U << rng_below(rng, 8);
    return mutant->size;
}

bool mutator_random_byte(Mutant *mutant, const Material *material, Rng *rng) {
    if (mutant->size)
        mutant->data[edit_place(mutant, material, rng, 1)] ^= 1 + rng_below(rng, UINT8_MAX);
    return mutant->size;
}

bool mutator_small_byte(Mutant *mutant, const Material *material, Rng *rng) {
    uint8_t value = (uint8_t)rng_below(rng, rng_one_in(rng, 2) ? 8 : 40);
    return edit_overwrite(mutant, material, rng, (Bytes){&value, 1});
}

bool mutator_set_letter(Mutant *mutant, const Material *material, Rng *rng) {
    uint8_t value = edit_letter(material, rng);
    return edit_overwrite(mutant, material, rng, (Bytes){&value, 1});
}

bool mutator_insert_letters(Mutant *mutant, const Material *material, Rng *rng) {
    uint8_t letters[3];
    size_t size = rng_one_in(rng, 3) ? 2 + rng_below(rng, 2) : 1;
    for (size_t i = 0; i < size; i++)
        letters[i] = edit_letter(material, rng);
    return edit_insert(mutant, material, rng, (Bytes){letters, size});
}
