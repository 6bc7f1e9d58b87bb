#include "phrases/learn/pool.h"

#include "base/map.h"

#define MAX_PHRASE_BYTES 240U
#define MAX_PHRASES 65536U
#define MAX_PLACINGS (4 * MAX_PHRASES)
#define CHOICES 8U

typedef LIST(uint32_t) Shelf;

struct PhrasePool {
    Buffer text;
    LIST(Extent) phrases;
    Map numbers; /* from a phrase's shape to its index, plus 1 */
    LIST(Shelf) shelves;
    Map shelf_numbers;          /* from a key to its shelf's index, plus 1 */
    Map placings;               /* has each pair of a key and a phrase on that shelf */
    Shelf starts[PHRASE_KINDS]; /* the indices of a kind's shelves, one for each way to start */
};

PhrasePool *pool_new(void) {
    return memory_new(1, sizeof(PhrasePool));
}

void pool_free(PhrasePool *pool) {
    buffer_free(&pool->text);
    free(pool->phrases.items);
    map_free(&pool->numbers);
    for (size_t i = 0; i < pool->shelves.count; i++)
        free(pool->shelves.items[i].items);
    free(pool->shelves.items);
    map_free(&pool->shelf_numbers);
    map_free(&pool->placings);
    for (size_t i = 0; i < PHRASE_KINDS; i++)
        free(pool->starts[i].items);
    free(pool);
}

static uint64_t left_key(const Lexed *lexed, Phrase phrase) {
    return rng_mix(lexed_class(lexed, phrase.first - 1) + (uint64_t)PHRASE_KINDS);
}

static uint64_t both_key(const Lexed *lexed, Phrase phrase) {
    return rng_mix(left_key(lexed, phrase) + lexed_class(lexed, phrase.end));
}

/* Returns whether the shelf is new. */
static bool shelve(PhrasePool *pool, uint64_t key, uint32_t index) {
    if (pool->placings.count >= MAX_PLACINGS || (*map_at(&pool->placings, rng_mix(key) + index))++)
        return false;
    uint32_t *number = map_at(&pool->shelf_numbers, key);
    bool is_new = !*number;
    if (is_new) {
        LIST_ADD(&pool->shelves, (Shelf){0});
        *number = (uint32_t)pool->shelves.count;
    }
    LIST_ADD(&pool->shelves.items[*number - 1], index);
    return is_new;
}

/* 0 for a phrase that is not worth keeping. */
static uint64_t shape_of(const Lexed *lexed, Phrase phrase, const Vocabulary *vocabulary) {
    uint64_t shape = 1;
    for (size_t i = phrase.first; i < phrase.end; i++) {
        const TextLexeme *lexeme = &lexed->lexemes.items[i];
        if (lexeme->kind == LEXEME_STRAY)
            return 0;
        bool is_made_up = lexeme->kind == LEXEME_WORD && !vocabulary_has(vocabulary, lexeme->hash);
        shape = rng_mix(shape + (is_made_up ? 1 : lexeme->hash));
    }
    return shape;
}

static void add_phrase(PhrasePool *pool, const Lexed *lexed, PhraseKind kind, Phrase phrase,
                       const Vocabulary *vocabulary) {
    Bytes bytes = phrase_bytes(lexed, phrase);
    if (bytes.size > MAX_PHRASE_BYTES || pool->phrases.count == MAX_PHRASES)
        return;
    uint64_t shape = shape_of(lexed, phrase, vocabulary);
    if (!shape)
        return;
    uint32_t *number = map_at(&pool->numbers, shape);
    if (!*number) {
        LIST_ADD(&pool->phrases, (Extent){pool->text.size, pool->text.size + bytes.size});
        buffer_append(&pool->text, bytes);
        *number = (uint32_t)pool->phrases.count;
    }
    uint64_t start = (uint64_t)lexed_class(lexed, phrase.first) << 8 | kind;
    if (shelve(pool, start, *number - 1))
        LIST_ADD(&pool->starts[kind], (uint32_t)pool->shelves.count - 1);
    shelve(pool, left_key(lexed, phrase), *number - 1);
    shelve(pool, both_key(lexed, phrase), *number - 1);
}

void pool_add(PhrasePool *pool, const Lexed *lexed, const Vocabulary *vocabulary) {
    for (size_t first = 0; first < lexed->lexemes.count; first++)
        for (PhraseKind kind = 0; kind < PHRASE_KINDS; kind++) {
            size_t previous = first;
            for (unsigned choice = 0; choice < (kind == PHRASE_CLAUSE ? CHOICES : 4); choice++) {
                Phrase phrase = phrase_at(lexed, kind, first, choice);
                if (phrase.end != first && phrase.end != previous)
                    add_phrase(pool, lexed, kind, phrase, vocabulary);
                previous = phrase.end;
            }
        }
}

/* The shorter of two, as short phrases have less in them that can fail. */
static Bytes draw_from(const PhrasePool *pool, const Shelf *shelf, Rng *rng) {
    Bytes drawn[2];
    for (size_t i = 0; i < COUNT_OF(drawn); i++)
        drawn[i] = extent_bytes(buffer_bytes(&pool->text),
                                pool->phrases.items[shelf->items[rng_below(rng, shelf->count)]]);
    return drawn[drawn[1].size < drawn[0].size];
}

Bytes pool_draw(const PhrasePool *pool, PhraseKind kind, Rng *rng) {
    const Shelf *starts = &pool->starts[kind], *fullest = NULL;
    /* The fuller of two shelves, or one of a few odd phrases would be drawn as often as any. */
    for (unsigned i = 0; starts->count && i < 2; i++) {
        const Shelf *shelf = &pool->shelves.items[starts->items[rng_below(rng, starts->count)]];
        fullest = fullest && fullest->count > shelf->count ? fullest : shelf;
    }
    return fullest ? draw_from(pool, fullest, rng) : (Bytes){0};
}

Bytes pool_draw_for(const PhrasePool *pool, const Lexed *lexed, Phrase place, Rng *rng) {
    uint32_t number =
        rng_one_in(rng, 4) ? 0 : map_get(&pool->shelf_numbers, both_key(lexed, place));
    if (!number)
        number = map_get(&pool->shelf_numbers, left_key(lexed, place));
    return number ? draw_from(pool, &pool->shelves.items[number - 1], rng) : (Bytes){0};
}
