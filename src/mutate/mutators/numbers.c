/* Mutators of binary and decimal numbers. */
#include "base/number.h"
#include "mutate/edit.h"
#include "mutate/mutators.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_DIGITS 18

static size_t any_width(Rng *rng) {
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 4, 4, 8};
    return widths[rng_below(rng, COUNT_OF(widths))];
}

static bool set_number(Mutant *mutant, const Material *material, Rng *rng, size_t width,
                       uint64_t value) {
    uint8_t bytes[8];
    number_write(bytes, width, rng_one_in(rng, 2), value);
    return edit_overwrite(mutant, material, rng, (Bytes){bytes, width});
}

bool mutator_set_boundary(Mutant *mutant, const Material *material, Rng *rng) {
    size_t width = any_width(rng);
    return set_number(mutant, material, rng, width, edit_boundary(rng, width));
}

/* A value that could be a length or an offset in this input. */
bool mutator_set_offset(Mutant *mutant, const Material *material, Rng *rng) {
    size_t width = (size_t)2 << rng_below(rng, 2);
    return set_number(mutant, material, rng, width, rng_below(rng, mutant->size + 1));
}

bool mutator_add_delta(Mutant *mutant, const Material *material, Rng *rng) {
    size_t width = any_width(rng);
    if (width > mutant->size)
        return false;
    uint8_t *field = mutant->data + edit_place(mutant, material, rng, width);
    bool big_endian = rng_one_in(rng, 2);
    number_write(field, width, big_endian, number_read(field, width, big_endian) + edit_delta(rng));
    return true;
}

bool mutator_change_decimal(Mutant *mutant, const Material *material, Rng *rng) {
    size_t start = edit_place(mutant, material, rng, 0);
    size_t limit = MIN(mutant->size, start + 64);
    while (start < limit && !isdigit(mutant->data[start]))
        start++;
    size_t end = start;
    uint64_t value = 0;
    for (; end < limit && end - start < MAX_DIGITS && isdigit(mutant->data[end]); end++)
        value = value * 10 + mutant->data[end] - '0';
    if (end == start)
        return false;
    value = rng_one_in(rng, 2) ? value + edit_delta(rng) : edit_boundary(rng, any_width(rng));
    char text[24];
    int size = snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
    return edit_replace(mutant, start, end - start, (Bytes){(const uint8_t *)text, (size_t)size});
}
