#include "mutate/aimed.h"

#include "mutate/edit.h"

bool aimed_repeat(Mutant *mutant, size_t offset, size_t size, Rng *rng) {
    if (!size || size > edit_room(mutant) || offset + size > mutant->size)
        return false;
    size_t copies = mutant_draw_length(rng, edit_room(mutant) / size);
    uint8_t *gap = edit_open_gap(mutant, offset + size, copies * size);
    for (size_t i = 0; i < copies; i++)
        memcpy(gap + i * size, mutant->data + offset, size);
    return true;
}

void aimed_change_bytes(Mutant *mutant, const uint32_t *offsets, size_t count, Rng *rng) {
    uint64_t way = rng_below(rng, 16);
    if (way == 0) {
        uint8_t value = rng_one_in(rng, 2) ? 0 : (uint8_t)edit_boundary(rng, 1);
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
        *byte = (uint8_t)(kind == 0   ? edit_boundary(rng, 1)
                          : kind == 1 ? *byte + edit_delta(rng)
                                      : rng_next(rng));
    }
}
