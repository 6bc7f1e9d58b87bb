#include "state/steps.h"

#include "base/number.h"
#include "mutate/edit.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_ADDED 1024U
#define MAX_COPIES 256U
#define MAX_DIGITS 9U

/* The bytes that are being added. */
typedef struct Addition {
    const Steps *steps;
    const Material *material;
    Rng *rng;
    Bytes before; /* the input up to their place */
    uint8_t bytes[MAX_ADDED];
    size_t size;
} Addition;

void steps_learn(Steps *steps, Bytes step) {
    if (!step.size || step.size > STEP_MAX_SIZE)
        return;
    size_t at = steps->count++ % STEPS_KEPT;
    memcpy(steps->bytes[at], step.data, step.size);
    steps->sizes[at] = (uint8_t)step.size;
}

/* Of two, the shorter: a long one is often several steps, or has bytes that do nothing. */
Bytes steps_draw(const Steps *steps, Rng *rng) {
    size_t count = MIN(steps->count, STEPS_KEPT);
    size_t at = rng_below(rng, count), other = rng_below(rng, count);
    at = steps->sizes[other] < steps->sizes[at] && rng_one_in(rng, 2) ? other : at;
    return (Bytes){steps->bytes[at], steps->sizes[at]};
}

static void add(Addition *addition, Bytes bytes) {
    if (!bytes.size || bytes.size > MAX_ADDED - addition->size)
        return;
    memcpy(addition->bytes + addition->size, bytes.data, bytes.size);
    addition->size += bytes.size;
}

static Bytes last_of(Bytes bytes, size_t size) {
    size = MIN(size, bytes.size);
    return size ? (Bytes){bytes.data + bytes.size - size, size} : (Bytes){0};
}

static void add_random(Addition *addition) {
    Rng *rng = addition->rng;
    for (size_t count = rng_one_in(rng, 2) ? 1 : mutant_draw_length(rng, 16); count; count--) {
        uint64_t way = rng_below(rng, 4);
        uint8_t byte = way == 0   ? edit_letter(addition->material, rng)
                       : way == 1 ? (uint8_t)rng_below(rng, 16)
                                  : (uint8_t)rng_next(rng);
        add(addition, (Bytes){&byte, 1});
    }
}

static void add_step(Addition *addition) {
    Rng *rng = addition->rng;
    Bytes before = addition->before;
    size_t start = addition->size;
    uint64_t way = rng_below(rng, 16);
    if (way < 7) {
        add(addition, steps_draw(addition->steps, rng));
    } else if (way < 9) {
        add(addition, last_of(before, mutant_draw_length(rng, MAX_ADDED)));
    } else if (way == 9) {
        add(addition, edit_chunk_of(before, rng, MAX_ADDED));
    } else if (way == 10) {
        add(addition, edit_chunk_of(addition->material->partner, rng, STEP_MAX_SIZE));
    } else if (way < 13) {
        add(addition, edit_token(addition->material, rng));
        /* What ended the last command may end this one. */
        add(addition, last_of(before, rng_below(rng, 3)));
    }
    size_t size = addition->size - start;
    if (!size)
        add_random(addition);
    else if (size > 1 && rng_one_in(rng, 3))
        addition->bytes[start + rng_below(rng, size)] =
            (uint8_t)(rng_one_in(rng, 2) ? rng_next(rng) : rng_below(rng, 16));
    if (!rng_one_in(rng, 6))
        return;
    Bytes step = {addition->bytes + start, addition->size - start};
    for (size_t copies = mutant_draw_length(rng, MAX_COPIES); copies; copies--)
        add(addition, step);
}

static uint64_t draw_difference(Rng *rng) {
    uint64_t size = rng_one_in(rng, 4) ? 2 + rng_below(rng, 3) : 1;
    return rng_one_in(rng, 3) ? -size : size;
}

/* Goes on from the last number as a sorted run would. */
static void add_series(Addition *addition) {
    Rng *rng = addition->rng;
    size_t width = rng_one_in(rng, 2) ? 1 : 2U << rng_below(rng, 3);
    bool big_endian = rng_one_in(rng, 2);
    Bytes last = last_of(addition->before, 2 * width);
    uint64_t value = 0, difference = draw_difference(rng);
    if (last.data && last.size >= width)
        value = number_read(last.data + last.size - width, width, big_endian);
    if (last.data && last.size == 2 * width && rng_one_in(rng, 3))
        difference = value - number_read(last.data, width, big_endian);
    for (size_t count = mutant_draw_length(rng, MAX_COPIES); count; count--) {
        uint8_t bytes[sizeof value];
        number_write(bytes, width, big_endian, value += difference);
        add(addition, (Bytes){bytes, width});
    }
}

/* The same for a number in text, with what follows it or else what came before. */
static void add_decimal_series(Addition *addition) {
    Bytes before = last_of(addition->before, STEP_MAX_SIZE);
    size_t end = before.size;
    while (end && !isdigit(before.data[end - 1]))
        end--;
    size_t start = end;
    uint64_t value = 0;
    for (uint64_t scale = 1; start && isdigit(before.data[start - 1]) && end - start < MAX_DIGITS;
         scale *= 10)
        value += scale * (uint64_t)(before.data[--start] - '0');
    if (start == end)
        return;
    Bytes after = last_of(before, before.size - end);
    Bytes ahead = after.size ? (Bytes){0} : last_of((Bytes){before.data, start}, 1);
    uint64_t difference = draw_difference(addition->rng);
    for (size_t count = mutant_draw_length(addition->rng, MAX_COPIES); count; count--) {
        char text[24];
        int size = snprintf(text, sizeof text, "%" PRId64, (int64_t)(value += difference));
        add(addition, ahead);
        add(addition, (Bytes){(const uint8_t *)text, (size_t)size});
        add(addition, after);
    }
}

static void compose(Addition *addition) {
    Rng *rng = addition->rng;
    uint64_t way = rng_below(rng, 16);
    if (way == 0)
        add_series(addition);
    else if (way == 1)
        add_decimal_series(addition);
    if (addition->size)
        return;
    for (size_t count = way < 9 ? 1 : 1 + mutant_draw_length(rng, 16); count; count--)
        add_step(addition);
}

static void cut(Mutant *mutant, StepPlace *place, size_t from) {
    edit_close_gap(mutant, from, place->limit - from);
    place->limit = from;
}

static void overwrite(Mutant *mutant, size_t at, size_t limit, Bytes bytes) {
    edit_replace(mutant, at, MIN(bytes.size, limit - at), bytes);
}

void steps_put(Mutant *mutant, StepPlace place, Bytes bytes) {
    cut(mutant, &place, place.needed);
    overwrite(mutant, place.end, place.limit, bytes);
}

/* A shorter way to the state leaves more room to go on. */
static void drop_steps(Mutant *mutant, StepPlace place, Rng *rng) {
    size_t size = mutant_draw_length(rng, place.end), at = rng_below(rng, place.end - size + 1);
    if (rng_one_in(rng, 2))
        edit_close_gap(mutant, at, size);
    else
        memmove(mutant->data + at, mutant->data + at + size, place.limit - at - size);
}

static size_t draw_offset(StepPlace place, Rng *rng) {
    uint64_t way = rng_below(rng, 16);
    if (way < 2 && place.end)
        return place.end - mutant_draw_length(rng, place.end);
    if (way == 2)
        return MIN(place.end + 1, place.limit);
    return way < 5 ? rng_below(rng, place.end + 1) : place.end;
}

void steps_take(const Steps *steps, Mutant *mutant, StepPlace place, const Material *material,
                Rng *rng) {
    if (!rng_one_in(rng, 4))
        cut(mutant, &place, place.needed);
    if (place.end && rng_one_in(rng, 12)) {
        drop_steps(mutant, place, rng);
        return;
    }
    size_t at = draw_offset(place, rng);
    Addition addition;
    addition.steps = steps;
    addition.material = material;
    addition.rng = rng;
    addition.before = (Bytes){mutant->data, at};
    addition.size = 0;
    compose(&addition);
    uint64_t way = rng_below(rng, 8);
    if (way == 0)
        cut(mutant, &place, at);
    Bytes added = {addition.bytes, addition.size};
    /* A program may take only inputs of one size. */
    if (way == 1 && at < place.limit)
        added.size = MIN(added.size, place.limit - at);
    overwrite(mutant, at, way < 5 ? place.limit : at, added);
}
