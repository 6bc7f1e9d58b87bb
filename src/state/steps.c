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
static Bytes draw_step(const Steps *steps, Rng *rng) {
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

/* What may stand between two commands. */
static Bytes draw_separator(const Addition *addition, Bytes text) {
    if (addition->material->form == INPUT_MESSAGES && !rng_one_in(addition->rng, 4))
        return PARTS_SEPARATOR;
    Bytes sign = edit_chunk_of(text, addition->rng, 1);
    return sign.size && !isalnum(sign.data[0]) && rng_one_in(addition->rng, 2)
               ? sign
               : (Bytes){(const uint8_t *)"\n", 1};
}

/* One of the pieces that `separator` divides `text` into, and often the last. */
static Bytes draw_piece(Bytes text, Bytes separator, Rng *rng) {
    if (!text.size)
        return text;
    size_t start = rng_one_in(rng, 2) ? text.size - 1 : rng_below(rng, text.size);
    while (start && !bytes_equal(last_of((Bytes){text.data, start}, separator.size), separator))
        start--;
    const uint8_t *next =
        memmem(text.data + start, text.size - start, separator.data, separator.size);
    size_t end = next ? (size_t)(next - text.data) : text.size;
    return (Bytes){text.data + start, end - start};
}

/* A whole line or message. The state may have been reached before the end of the last one. */
static void add_command(Addition *addition) {
    Rng *rng = addition->rng;
    Bytes text = rng_one_in(rng, 2) ? addition->material->partner : addition->before;
    text = last_of(text, MAX_ADDED);
    Bytes separator = draw_separator(addition, text);
    Bytes last = addition->size ? (Bytes){addition->bytes, addition->size} : addition->before;
    if (last.size && !bytes_equal(last_of(last, separator.size), separator))
        add(addition, separator);
    add(addition, rng_one_in(rng, 3) ? edit_token(addition->material, rng)
                                     : draw_piece(text, separator, rng));
    add(addition, separator);
}

static void add_step(Addition *addition) {
    Rng *rng = addition->rng;
    Bytes before = addition->before;
    size_t start = addition->size;
    uint64_t way = rng_below(rng, 19);
    if (way >= 16) {
        add_command(addition);
    } else if (way < 7) {
        add(addition, draw_step(addition->steps, rng));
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

/* Leaves the bytes as they are, since it would cost more to clear them than to make the mutant. */
static void begin(Addition *addition, const Steps *steps, Bytes before, const Material *material,
                  Rng *rng) {
    addition->steps = steps;
    addition->material = material;
    addition->rng = rng;
    addition->before = before;
    addition->size = 0;
}

void steps_append_one(const Steps *steps, Bytes before, const Material *material, Buffer *buffer,
                      Rng *rng) {
    Addition addition;
    begin(&addition, steps, before, material, rng);
    if (rng_one_in(rng, 2))
        add_command(&addition);
    else
        add(&addition, draw_step(steps, rng));
    buffer_append(buffer, (Bytes){addition.bytes, addition.size});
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

static void repeat(Mutant *mutant, size_t at, size_t size, size_t copies) {
    uint8_t *gap = edit_open_gap(mutant, at + size, copies * size);
    for (size_t i = 0; i < copies; i++)
        memcpy(gap + i * size, mutant->data + at, size);
}

/* Repeats two runs of bytes equally often, which keeps a balance between them. They mostly lie on
 * both sides of something short, as brackets do. */
static void repeat_pair(Mutant *mutant, size_t limit, Rng *rng) {
    bool is_nest = !rng_one_in(rng, 4);
    size_t first = mutant_draw_length(rng, MIN(limit / 2, STEP_MAX_SIZE));
    size_t second = is_nest ? first : mutant_draw_length(rng, MIN(limit - first, STEP_MAX_SIZE));
    size_t spare = limit - first - second;
    size_t between = is_nest ? mutant_draw_length(rng, spare + 1) - 1 : rng_below(rng, spare + 1);
    size_t at =
        is_nest && rng_one_in(rng, 3) ? (spare - between) / 2 : rng_below(rng, spare - between + 1);
    size_t copies = mutant_draw_length(rng, MAX_COPIES);
    copies = MIN(copies, edit_room(mutant) / (first + second));
    repeat(mutant, at + first + between, second, copies);
    repeat(mutant, at, first, copies);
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
    if (place.limit > 1 && rng_one_in(rng, 8)) {
        repeat_pair(mutant, place.limit, rng);
        return;
    }
    if (place.end && rng_one_in(rng, 12)) {
        drop_steps(mutant, place, rng);
        return;
    }
    size_t at = draw_offset(place, rng);
    Addition addition;
    begin(&addition, steps, (Bytes){mutant->data, at}, material, rng);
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
