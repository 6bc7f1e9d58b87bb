#include "minimise/part_shrink.h"

#include "argv/words.h"
#include "base/memory.h"

struct PartShrinker {
    InputForm form;
    uint64_t patience;
    Buffer best; /* unused for a plain input, which is all in `inner` */
    Buffer candidates[SHRINK_MAX_OPEN];
    size_t answered;

    /* While there is no inner shrinker, `count` parts from `first` on are the next to go. */
    size_t first, count;
    bool has_shrunk; /* every part has had its turn */
    bool advanced;   /* since parts were last removed */

    Shrinker *inner;
    InputPart part; /* the bytes of `best` that it works on */
};

static size_t movable(const PartShrinker *shrinker) {
    return parts_count(buffer_bytes(&shrinker->best)) - parts_fixed(shrinker->form);
}

static void begin_removing(PartShrinker *shrinker) {
    shrinker->first = parts_fixed(shrinker->form);
    shrinker->count = movable(shrinker);
    shrinker->advanced = false;
}

/* Blocks halve down to pairs, which start anywhere as an option and its value do. Single parts come
 * last. */
static bool propose_removal(PartShrinker *shrinker) {
    size_t total = parts_count(buffer_bytes(&shrinker->best));
    while (shrinker->count &&
           (shrinker->first + shrinker->count > total || shrinker->count == total)) {
        shrinker->count = shrinker->count > 2 ? (shrinker->count + 1) / 2 : shrinker->count - 1;
        shrinker->first = parts_fixed(shrinker->form);
        /* What has gone may have been all that needed another. */
        if (!shrinker->count && shrinker->advanced)
            begin_removing(shrinker);
    }
    if (!shrinker->count)
        return false;
    buffer_assign(&shrinker->candidates[0], buffer_bytes(&shrinker->best));
    parts_remove(&shrinker->candidates[0], shrinker->first, shrinker->count);
    return true;
}

static bool is_option_word(const PartShrinker *shrinker, size_t index) {
    return shrinker->form == INPUT_WITH_OPTIONS && index;
}

/* A name stays whole, since a reader would not know its start. A value keeps its first byte, and so
 * does not become an option. */
static size_t kept_of_word(Bytes word) {
    return MIN(MAX(option_word_name_size(word), 1), word.size);
}

static void begin_part(PartShrinker *shrinker, size_t index) {
    Bytes best = buffer_bytes(&shrinker->best);
    InputPart part = parts_at(best, index);
    uint64_t patience = shrinker->patience;
    if (is_option_word(shrinker, index)) {
        size_t kept = kept_of_word(part_bytes(best, part));
        part = (InputPart){index, part.offset + kept, part.size - kept};
        patience = 0;
    } else if (shrinker->form == INPUT_MESSAGES && patience) {
        patience = patience / parts_count(best) + 1;
    }
    shrinker->part = part;
    shrinker->inner = shrink_new(part_bytes(best, part), patience);
}

static void end_part(PartShrinker *shrinker) {
    shrink_free(shrinker->inner);
    shrinker->inner = NULL;
    size_t next = shrinker->part.index + 1;
    if (next < parts_count(buffer_bytes(&shrinker->best))) {
        begin_part(shrinker, next);
        return;
    }
    shrinker->has_shrunk = true;
    if (shrinker->advanced)
        begin_removing(shrinker);
}

static size_t propose_in_part(PartShrinker *shrinker, Bytes *candidates, size_t most) {
    size_t count = shrink_next(shrinker->inner, candidates, most);
    for (size_t i = 0; i < count; i++) {
        Buffer *whole = &shrinker->candidates[i];
        buffer_assign(whole, buffer_bytes(&shrinker->best));
        buffer_replace(whole, shrinker->part.offset, shrinker->part.size, candidates[i]);
        candidates[i] = buffer_bytes(whole);
    }
    return count;
}

/* A cut must not leave a path that leads out of the target's folder. */
static size_t propose_in_word(PartShrinker *shrinker, Bytes *candidate) {
    while (propose_in_part(shrinker, candidate, 1)) {
        if (option_word_is_tame(part_bytes(*candidate, parts_at(*candidate, shrinker->part.index))))
            return 1;
        shrink_refuse(shrinker->inner, 0);
    }
    return 0;
}

PartShrinker *part_shrink_new(Bytes input, InputForm form, uint64_t patience) {
    PartShrinker *shrinker = memory_new(1, sizeof *shrinker);
    shrinker->form = form;
    shrinker->patience = patience;
    if (form == INPUT_PLAIN) {
        shrinker->inner = shrink_new(input, patience);
        return shrinker;
    }
    buffer_assign(&shrinker->best, input);
    begin_removing(shrinker);
    return shrinker;
}

void part_shrink_free(PartShrinker *shrinker) {
    if (!shrinker)
        return;
    shrink_free(shrinker->inner);
    buffer_free(&shrinker->best);
    for (size_t i = 0; i < SHRINK_MAX_OPEN; i++)
        buffer_free(&shrinker->candidates[i]);
    free(shrinker);
}

size_t part_shrink_next(PartShrinker *shrinker, Bytes *candidates, size_t most) {
    if (shrinker->form == INPUT_PLAIN)
        return shrink_next(shrinker->inner, candidates, most);
    shrinker->answered = 0;
    for (;;) {
        if (shrinker->inner) {
            size_t count = is_option_word(shrinker, shrinker->part.index)
                               ? propose_in_word(shrinker, candidates)
                               : propose_in_part(shrinker, candidates, most);
            if (count)
                return count;
            end_part(shrinker);
        } else if (propose_removal(shrinker)) {
            candidates[0] = buffer_bytes(&shrinker->candidates[0]);
            return 1;
        } else if (shrinker->has_shrunk) {
            return 0;
        } else {
            begin_part(shrinker, 0);
        }
    }
}

void part_shrink_accept(PartShrinker *shrinker) {
    if (shrinker->inner) {
        shrink_accept(shrinker->inner);
        shrinker->part.size = shrink_best(shrinker->inner).size;
    }
    if (shrinker->form != INPUT_PLAIN)
        buffer_assign(&shrinker->best, buffer_bytes(&shrinker->candidates[shrinker->answered]));
    shrinker->advanced = true;
}

void part_shrink_refuse(PartShrinker *shrinker, uint64_t cost) {
    shrinker->answered++;
    if (shrinker->inner)
        shrink_refuse(shrinker->inner, cost);
    else
        shrinker->first += shrinker->count > 2 ? shrinker->count : 1;
}

bool part_shrink_has_removed(const PartShrinker *shrinker) {
    return shrinker->inner || shrinker->has_shrunk;
}

Bytes part_shrink_best(const PartShrinker *shrinker) {
    return shrinker->form == INPUT_PLAIN ? shrink_best(shrinker->inner)
                                         : buffer_bytes(&shrinker->best);
}
