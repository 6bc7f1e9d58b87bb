#include "minimise/shrink.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/rng.h"
#include "phrases/text/cuts.h"

#include <ctype.h>
#include <string.h>

/* Into how many blocks a pass divides the input at most. Coarse passes come first, so that the fine
 * ones see little more than the bytes that matter. */
#define COARSE_CUTS 32U
#define COARSE_BLANKS 128U
#define FINE_BLOCKS 65536U
/* A stretch counts as repeating once it has gone on for this many bytes and periods, of which each
 * has up to this many blocks. */
#define LEAST_REPEATED_BYTES 256U
#define LEAST_PERIODS 4U
#define MAX_PERIOD_BLOCKS 64U
#define MAX_PAIRED_FIELDS 128U
#define GAMBLES_PER_BYTE 64U
#define MAX_PHRASED_BYTES 4096U /* of a text whose phrases are listed after each cut */
#define MAX_TRIED (1U << 20)

/* Where a pass stands. Starts as `{0}`. */
typedef struct ShrinkCursor {
    bool begun;
    size_t size, at, variant;
} ShrinkCursor;

/* Bytes that may hold a length or an offset. */
typedef struct ShrinkField {
    size_t at, width;
    bool big_endian;
} ShrinkField;

/* A candidate that awaits its answer, and where its pass stood. */
typedef struct ShrinkProposal {
    Buffer input;
    ShrinkCursor before, after;
    Rng rng; /* after */
} ShrinkProposal;

struct Shrinker {
    Buffer best, candidate;
    ShrinkProposal proposals[SHRINK_MAX_OPEN];
    size_t proposed, answered;
    uint8_t blank; /* stands for the bytes that do not matter */
    Map tried;
    size_t pass;
    ShrinkCursor cursor;
    bool advanced; /* in this round */
    uint64_t patience, wasted;
    LIST(ShrinkField) fields; /* of `best`, if `fields_known` */
    bool fields_known;
    PhraseCuts cuts; /* of `best`, if `cuts_known` */
    bool cuts_known;
    Rng rng;
};

static size_t power_of_two_in(size_t size) {
    return size ? (size_t)1 << (63 - __builtin_clzll(size)) : 0;
}

static void begin(Shrinker *shrinker, size_t size) {
    if (!shrinker->cursor.begun)
        shrinker->cursor = (ShrinkCursor){.begun = true, .size = size};
}

static void cut(Buffer *input, size_t at, size_t size) {
    buffer_replace(input, at, MIN(size, input->size - at), (Bytes){0});
}

static Buffer *fresh_candidate(Shrinker *shrinker) {
    buffer_assign(&shrinker->candidate, buffer_bytes(&shrinker->best));
    return &shrinker->candidate;
}

static bool is_blank(const Shrinker *shrinker, size_t at, size_t size) {
    for (size_t i = at; i < at + size; i++)
        if (shrinker->best.data[i] != shrinker->blank)
            return false;
    return true;
}

static bool cut_tail(Shrinker *shrinker) {
    ShrinkCursor *cursor = &shrinker->cursor;
    begin(shrinker, power_of_two_in(shrinker->best.size) * 2);
    if (!cursor->size || !shrinker->best.size)
        return false;
    fresh_candidate(shrinker)->size -= MIN(cursor->size, shrinker->best.size);
    cursor->size /= 2;
    return true;
}

/* Steps through the input in ever smaller blocks. The last of each size may be short. */
static bool next_block(Shrinker *shrinker, size_t most_blocks, size_t *at, size_t *size) {
    ShrinkCursor *cursor = &shrinker->cursor;
    size_t total = shrinker->best.size;
    begin(shrinker, power_of_two_in(total));
    if (cursor->at >= total)
        *cursor = (ShrinkCursor){.begun = true, .size = cursor->size / 2};
    if (!total || !cursor->size || cursor->size * most_blocks < total)
        return false;
    *at = cursor->at;
    *size = MIN(cursor->size, total - *at);
    cursor->at += cursor->size;
    return true;
}

/* Whether a block lies deep in a stretch that repeats, as those do that fill a buffer or a stack.
 * Its likes have been refused then, or the stretch would be gone. Both ends are still tried. */
static bool is_repetition(const Buffer *input, size_t at, size_t size) {
    for (size_t period = size; period <= size * MAX_PERIOD_BLOCKS; period += size) {
        size_t before = MAX(LEAST_PERIODS * period, LEAST_REPEATED_BYTES);
        if (at < before + period || at + size + period > input->size)
            return false;
        const uint8_t *start = input->data + at - before;
        if (memcmp(start - period, start, before + size + period) == 0)
            return true;
    }
    return false;
}

static bool cut_block(Shrinker *shrinker, size_t most_blocks) {
    const uint8_t *data = shrinker->best.data;
    size_t at, size;
    do {
        if (!next_block(shrinker, most_blocks, &at, &size))
            return false;
    } while ((at >= size && size == shrinker->cursor.size &&
              memcmp(data + at - size, data + at, size) == 0) ||
             is_repetition(&shrinker->best, at, size));
    cut(fresh_candidate(shrinker), at, size);
    return true;
}

static bool blank_block(Shrinker *shrinker, size_t most_blocks) {
    size_t at, size;
    do {
        if (!shrinker->patience || !next_block(shrinker, most_blocks, &at, &size))
            return false;
    } while (is_blank(shrinker, at, size) || is_repetition(&shrinker->best, at, size));
    memset(fresh_candidate(shrinker)->data + at, shrinker->blank, size);
    return true;
}

static bool cut_coarsely(Shrinker *shrinker) {
    return cut_block(shrinker, COARSE_CUTS);
}

static bool cut_finely(Shrinker *shrinker) {
    return cut_block(shrinker, FINE_BLOCKS);
}

static bool blank_coarsely(Shrinker *shrinker) {
    return blank_block(shrinker, COARSE_BLANKS);
}

static bool blank_finely(Shrinker *shrinker) {
    return blank_block(shrinker, FINE_BLOCKS);
}

/* A program stays one only if whole statements, arguments and pairs of brackets go. The cursor
 * holds the saving of the last cut, since those that save more have been refused. */
static bool cut_phrase(Shrinker *shrinker) {
    ShrinkCursor *cursor = &shrinker->cursor;
    Bytes best = buffer_bytes(&shrinker->best);
    if (!shrinker->cuts_known) {
        Lexed lexed = {0};
        if (best.size <= MAX_PHRASED_BYTES && lexemes_are_text(best))
            lexemes_read(&lexed, best, 0);
        cuts_list(&shrinker->cuts, &lexed);
        lexemes_free(&lexed);
        shrinker->cuts_known = true;
        cursor->at = 0;
    }
    begin(shrinker, best.size);
    while (cursor->at < shrinker->cuts.count) {
        PhraseCut cut = shrinker->cuts.items[cursor->at++];
        if (cut_saving(cut) > cursor->size)
            continue;
        cursor->size = cut_saving(cut);
        cut_apply(&shrinker->candidate, best, cut);
        if (shrinker->candidate.size < best.size)
            return true;
    }
    return false;
}

/* Records and words have any size and start anywhere. */
static bool cut_span(Shrinker *shrinker) {
    ShrinkCursor *cursor = &shrinker->cursor;
    const Buffer *best = &shrinker->best;
    begin(shrinker, 2);
    for (; cursor->size < best->size; cursor->size++, cursor->at = 0) {
        while (cursor->at + cursor->size <= best->size) {
            size_t at = cursor->at++;
            if (at && best->data[at - 1] == best->data[at + cursor->size - 1])
                continue;
            cut(fresh_candidate(shrinker), at, cursor->size);
            return true;
        }
    }
    return false;
}

static uint64_t field_value(const Buffer *input, ShrinkField field) {
    return number_read(input->data + field.at, field.width, field.big_endian);
}

/* A wider field whose upper bytes are zero is listed by its lower ones. */
static size_t count_fields(Shrinker *shrinker) {
    if (shrinker->fields_known)
        return shrinker->fields.count;
    const Buffer *best = &shrinker->best;
    shrinker->fields.count = 0;
    shrinker->fields_known = true;
    for (size_t top = 0; top < best->size; top++) {
        for (size_t width = 1; best->data[top] != shrinker->blank && width <= 3; width++) {
            ShrinkField big = {top, width, true}, little = {top + 1 - width, width, false};
            if (top + width <= best->size && field_value(best, big) <= best->size)
                LIST_ADD(&shrinker->fields, big);
            if (width > 1 && top + 1 >= width && field_value(best, little) <= best->size)
                LIST_ADD(&shrinker->fields, little);
        }
    }
    return shrinker->fields.count;
}

static bool can_give(const Shrinker *shrinker, ShrinkField field, ShrinkCursor gap) {
    return field_value(&shrinker->best, field) >= gap.size &&
           (field.at >= gap.at + gap.size || field.at + field.width <= gap.at);
}

static void lower(Buffer *input, ShrinkField field, size_t amount) {
    number_write(input->data + field.at, field.width, field.big_endian,
                 field_value(input, field) - amount);
}

/* Takes the gap out, and as much off one field. An odd variant moves the gap to the end, which
 * keeps any lengths that reach there true until their own turn comes. */
static bool close_by_one(Shrinker *shrinker, ShrinkCursor gap) {
    ShrinkField field = shrinker->fields.items[gap.variant / 2];
    if (!can_give(shrinker, field, gap))
        return false;
    Buffer *candidate = fresh_candidate(shrinker);
    lower(candidate, field, gap.size);
    cut(candidate, gap.at, gap.size);
    if (gap.variant % 2) {
        buffer_resize(candidate, shrinker->best.size);
        memset(candidate->data + candidate->size - gap.size, shrinker->blank, gap.size);
    }
    return true;
}

static bool spans(const Shrinker *shrinker, ShrinkField field, ShrinkCursor gap) {
    return can_give(shrinker, field, gap) && field.at < gap.at &&
           field.at + field.width + field_value(&shrinker->best, field) >= gap.at + gap.size;
}

/* For a record within a record. */
static bool close_by_two(Shrinker *shrinker, ShrinkCursor gap) {
    ShrinkField outer = shrinker->fields.items[gap.variant / shrinker->fields.count];
    ShrinkField inner = shrinker->fields.items[gap.variant % shrinker->fields.count];
    if (outer.at + outer.width > inner.at || !spans(shrinker, outer, gap) ||
        !spans(shrinker, inner, gap))
        return false;
    Buffer *candidate = fresh_candidate(shrinker);
    lower(candidate, outer, gap.size);
    lower(candidate, inner, gap.size);
    cut(candidate, gap.at, gap.size);
    return true;
}

/* Blank bytes that no cut removes are held in place by a length or an offset. */
static bool refit(Shrinker *shrinker, bool (*close)(Shrinker *, ShrinkCursor), size_t variants) {
    ShrinkCursor *cursor = &shrinker->cursor;
    const Buffer *best = &shrinker->best;
    begin(shrinker, power_of_two_in(best->size));
    for (; cursor->size; cursor->size /= 2, cursor->at = 0) {
        for (; cursor->at + cursor->size <= best->size; cursor->at++, cursor->variant = 0) {
            /* A run's first bytes may be the upper ones of a field, so the gap is at its end. */
            size_t end = cursor->at + cursor->size;
            if ((end < best->size && best->data[end] == shrinker->blank) ||
                !is_blank(shrinker, cursor->at, cursor->size))
                continue;
            while (cursor->variant < variants) {
                ShrinkCursor gap = *cursor;
                cursor->variant++;
                if (close(shrinker, gap))
                    return true;
            }
        }
    }
    return false;
}

static bool refit_one(Shrinker *shrinker) {
    return refit(shrinker, close_by_one, 2 * count_fields(shrinker));
}

static bool refit_two(Shrinker *shrinker) {
    size_t count = count_fields(shrinker);
    return count <= MAX_PAIRED_FIELDS && refit(shrinker, close_by_two, count * count);
}

/* Prefers the bytes that matter. */
static uint8_t *pick_byte(Shrinker *shrinker, Buffer *input) {
    uint8_t *byte = NULL;
    for (int i = 0; i < 4 && (!byte || *byte == shrinker->blank); i++)
        byte = &input->data[rng_below(&shrinker->rng, input->size)];
    return byte;
}

static void alter_byte(Shrinker *shrinker, Buffer *input, size_t removed) {
    Rng *rng = &shrinker->rng;
    uint8_t *byte = pick_byte(shrinker, input);
    const uint8_t choices[] = {(uint8_t)(*byte - removed), (uint8_t)(*byte - 1),
                               (uint8_t)rng_below(rng, *byte), *pick_byte(shrinker, input),
                               (uint8_t)rng_next(rng)};
    *byte = choices[rng_below(rng, sizeof choices)];
}

/* For what must change together: two brackets, or a count and its items. */
static bool gamble(Shrinker *shrinker) {
    Rng *rng = &shrinker->rng;
    if (shrinker->cursor.variant++ >= shrinker->best.size * GAMBLES_PER_BYTE)
        return false;
    Buffer *candidate = fresh_candidate(shrinker);
    size_t cuts = 1 + rng_below(rng, 2);
    for (size_t i = 0; i < cuts && candidate->size; i++) {
        size_t most = (size_t)1 << rng_below(rng, 7);
        size_t size = 1 + rng_below(rng, MIN(candidate->size, most));
        cut(candidate, rng_below(rng, candidate->size - size + 1), size);
    }
    for (size_t i = rng_below(rng, 3) + (cuts == 1); i > 0 && candidate->size; i--)
        alter_byte(shrinker, candidate, shrinker->best.size - candidate->size);
    return true;
}

/* Each puts a candidate together and moves the cursor on, or returns false at its end. */
static const struct {
    bool (*propose)(Shrinker *shrinker);
    bool long_shot;
} passes[] = {
    {cut_tail, false},   {cut_coarsely, false}, {cut_phrase, false}, {blank_coarsely, false},
    {cut_finely, false}, {blank_finely, false}, {refit_one, true},   {refit_two, true},
    {cut_span, true},    {gamble, true},
};

static bool is_text(Bytes input) {
    for (size_t i = 0; i < input.size; i++)
        if (!isprint(input.data[i]) && !isspace(input.data[i]))
            return false;
    return true;
}

static uint32_t *times_proposed(Shrinker *shrinker, const Buffer *input) {
    if (shrinker->tried.count >= MAX_TRIED)
        map_free(&shrinker->tried);
    return map_at(&shrinker->tried, hash_bytes(buffer_bytes(input)));
}

static void swap(Buffer *one, Buffer *other) {
    Buffer former = *one;
    *one = *other;
    *other = former;
}

Shrinker *shrink_new(Bytes input, uint64_t patience) {
    Shrinker *shrinker = memory_new(1, sizeof *shrinker);
    buffer_assign(&shrinker->best, input);
    shrinker->blank = is_text(input) ? '0' : 0;
    shrinker->patience = patience;
    *times_proposed(shrinker, &shrinker->best) = 1;
    return shrinker;
}

void shrink_free(Shrinker *shrinker) {
    if (!shrinker)
        return;
    buffer_free(&shrinker->best);
    buffer_free(&shrinker->candidate);
    for (size_t i = 0; i < SHRINK_MAX_OPEN; i++)
        buffer_free(&shrinker->proposals[i].input);
    map_free(&shrinker->tried);
    free(shrinker->fields.items);
    free(shrinker->cuts.items);
    free(shrinker);
}

/* Long shots wait until the other passes have no more to give. */
static void next_pass(Shrinker *shrinker) {
    shrinker->pass++;
    if (shrinker->advanced &&
        (shrinker->pass == COUNT_OF(passes) || passes[shrinker->pass].long_shot)) {
        shrinker->pass = 0;
        shrinker->advanced = false;
    }
    shrinker->cursor = (ShrinkCursor){0};
    shrinker->wasted = 0;
}

size_t shrink_next(Shrinker *shrinker, Bytes *candidates, size_t most) {
    shrinker->proposed = shrinker->answered = 0;
    while (shrinker->pass < COUNT_OF(passes) && shrinker->proposed < MIN(most, SHRINK_MAX_OPEN)) {
        ShrinkCursor before = shrinker->cursor;
        bool weary = passes[shrinker->pass].long_shot && shrinker->wasted >= shrinker->patience;
        if (weary || !passes[shrinker->pass].propose(shrinker)) {
            shrinker->cursor = before;
            /* Which pass comes next depends on the answers. */
            if (shrinker->proposed)
                break;
            next_pass(shrinker);
        } else if ((*times_proposed(shrinker, &shrinker->candidate))++ == 0) {
            ShrinkProposal *proposal = &shrinker->proposals[shrinker->proposed];
            swap(&proposal->input, &shrinker->candidate);
            proposal->before = before;
            proposal->after = shrinker->cursor;
            proposal->rng = shrinker->rng;
            candidates[shrinker->proposed++] = buffer_bytes(&proposal->input);
        }
    }
    return shrinker->proposed;
}

void shrink_accept(Shrinker *shrinker) {
    ShrinkProposal *proposal = &shrinker->proposals[shrinker->answered++];
    /* After a cut, something else stands in its place. */
    shrinker->cursor =
        proposal->input.size < shrinker->best.size ? proposal->before : proposal->after;
    shrinker->rng = proposal->rng;
    swap(&shrinker->best, &proposal->input);
    shrinker->advanced = true;
    shrinker->fields_known = shrinker->cuts_known = false;
    shrinker->wasted = 0;
    while (shrinker->answered < shrinker->proposed)
        *times_proposed(shrinker, &shrinker->proposals[shrinker->answered++].input) = 0;
}

void shrink_refuse(Shrinker *shrinker, uint64_t cost) {
    shrinker->answered++;
    shrinker->wasted += cost;
}

Bytes shrink_best(const Shrinker *shrinker) {
    return buffer_bytes(&shrinker->best);
}
