#include "phrases/learn/vocabulary.h"

#include "base/map.h"

#include <string.h>

#define MAX_WORDS 65536U
#define MAX_WORD 40U

#define MAX_EXCHANGES 2U
#define NEAR 24U

typedef struct KnownWord {
    uint32_t offset, size;
    uint32_t place;              /* among the names, plus 1; or 0 */
    uint16_t accepted, rejected; /* exchanges with a name */

    uint8_t roles[2]; /* a bit for each of the lists in `used` that it is in */
    bool is_own;      /* the target has it */
    bool is_listed;   /* among the keywords */
} KnownWord;

typedef LIST(uint32_t) WordList;

struct Vocabulary {
    Buffer text;
    LIST(KnownWord) words;
    Map indices; /* from a word's hash to its index, plus 1 */
    WordList names, keywords;
    WordList used[2][ROLES]; /* without an error; in finds */
    Lexed string;
};

unsigned vocabulary_role(const Lexed *lexed, size_t index) {
    bool is_called =
        lexed_kind(lexed, index + 1) == LEXEME_OPEN && lexed_bytes(lexed, index + 1).data[0] == '(';
    return (lexed_kind(lexed, index - 1) == LEXEME_DOT ? ROLE_MEMBER : 0) |
           (is_called ? ROLE_CALLED : 0) |
           (lexed_kind(lexed, index + 1) == LEXEME_DOT ? ROLE_OWNER : 0);
}

Vocabulary *vocabulary_new(void) {
    return memory_new(1, sizeof(Vocabulary));
}

void vocabulary_free(Vocabulary *vocabulary) {
    buffer_free(&vocabulary->text);
    free(vocabulary->words.items);
    map_free(&vocabulary->indices);
    free(vocabulary->names.items);
    free(vocabulary->keywords.items);
    for (size_t role = 0; role < ROLES; role++) {
        free(vocabulary->used[0][role].items);
        free(vocabulary->used[1][role].items);
    }
    lexemes_free(&vocabulary->string);
    free(vocabulary);
}

static KnownWord *find(const Vocabulary *vocabulary, uint32_t hash) {
    uint32_t number = map_get(&vocabulary->indices, hash);
    return number ? &vocabulary->words.items[number - 1] : NULL;
}

static uint32_t index_of(const Vocabulary *vocabulary, const KnownWord *word) {
    return (uint32_t)(word - vocabulary->words.items);
}

/* NULL if there is no room for it. */
static KnownWord *find_or_add(Vocabulary *vocabulary, Bytes bytes) {
    uint32_t hash = lexemes_hash(bytes);
    KnownWord *word = find(vocabulary, hash);
    if (word || bytes.size > MAX_WORD || vocabulary->words.count == MAX_WORDS)
        return word;
    LIST_ADD(&vocabulary->words,
             (KnownWord){.offset = (uint32_t)vocabulary->text.size, .size = (uint32_t)bytes.size});
    buffer_append(&vocabulary->text, bytes);
    *map_at(&vocabulary->indices, hash) = (uint32_t)vocabulary->words.count;
    return &vocabulary->words.items[vocabulary->words.count - 1];
}

void vocabulary_add_string(Vocabulary *vocabulary, Bytes string, bool may_be_name) {
    Lexed *lexed = &vocabulary->string;
    if (string.size > 2 && string.data[0] == string.data[string.size - 1] &&
        !lexemes_is_word_byte(string.data[0]))
        string = (Bytes){string.data + 1, string.size - 2};
    may_be_name = may_be_name && string.size && !memchr(string.data, ' ', string.size) &&
                  !memchr(string.data, '/', string.size);
    lexemes_read(lexed, string, 0);
    for (size_t i = 0; i < lexed->lexemes.count; i++) {
        Bytes bytes = lexed_bytes(lexed, i);
        KnownWord *word = lexed_kind(lexed, i) == LEXEME_WORD && bytes.size > 1
                              ? find_or_add(vocabulary, bytes)
                              : NULL;
        if (!word)
            continue;
        word->is_own = true;
        if (may_be_name && !word->place) {
            LIST_ADD(&vocabulary->names, index_of(vocabulary, word));
            word->place = (uint32_t)vocabulary->names.count;
        }
    }
}

/* Some languages allow a keyword where nothing else could be meant, so a rejection counts more. */
static bool is_keyword(const KnownWord *word) {
    return word && word->rejected * 2U > word->accepted;
}

bool vocabulary_has(const Vocabulary *vocabulary, uint32_t hash) {
    const KnownWord *word = find(vocabulary, hash);
    return word && (word->is_own || is_keyword(word));
}

bool vocabulary_is_keyword(const Vocabulary *vocabulary, uint32_t hash) {
    return is_keyword(find(vocabulary, hash));
}

void vocabulary_mark_keywords(const Vocabulary *vocabulary, Lexed *lexed) {
    for (size_t i = 0; i < lexed->lexemes.count; i++) {
        TextLexeme *lexeme = &lexed->lexemes.items[i];
        if (lexeme->kind == LEXEME_WORD && is_keyword(find(vocabulary, lexeme->hash)))
            lexeme->kind = LEXEME_KEYWORD;
    }
}

void vocabulary_note_exchange(Vocabulary *vocabulary, Bytes bytes, bool accepted) {
    KnownWord *word = find_or_add(vocabulary, bytes);
    if (!word || word->accepted == UINT16_MAX || word->rejected == UINT16_MAX)
        return;
    *(accepted ? &word->accepted : &word->rejected) += 1;
    if (is_keyword(word) && !word->is_listed) {
        word->is_listed = true;
        LIST_ADD(&vocabulary->keywords, index_of(vocabulary, word));
    }
}

bool vocabulary_may_ask(Vocabulary *vocabulary, Bytes bytes) {
    KnownWord *word = find_or_add(vocabulary, bytes);
    return word && word->accepted + word->rejected < MAX_EXCHANGES;
}

void vocabulary_note_use(Vocabulary *vocabulary, uint32_t hash, unsigned role, bool is_find) {
    KnownWord *word = find(vocabulary, hash);
    if (!word || !(word->is_own || is_keyword(word)) || word->roles[is_find] >> role & 1)
        return;
    word->roles[is_find] |= 1U << role;
    LIST_ADD(&vocabulary->used[is_find][role], index_of(vocabulary, word));
}

Bytes vocabulary_word(const Vocabulary *vocabulary, size_t index) {
    const KnownWord *word = &vocabulary->words.items[index];
    return (Bytes){vocabulary->text.data + word->offset, word->size};
}

size_t vocabulary_count(const Vocabulary *vocabulary) {
    return vocabulary->words.count;
}

bool vocabulary_is_name(const Vocabulary *vocabulary, size_t index) {
    return vocabulary->words.items[index].place;
}

Bytes vocabulary_draw(const Vocabulary *vocabulary, unsigned role, Rng *rng) {
    const WordList *clean = &vocabulary->used[0][role], *finds = &vocabulary->used[1][role];
    const WordList *names = &vocabulary->names;
    const WordList *const lists[] = {finds, finds, finds, clean, clean, names, names, names, NULL};
    const WordList *list = lists[rng_below(rng, COUNT_OF(lists))];
    /* A short list would have the same few words tried over and over. */
    bool is_short = list && list->count <= rng_below(rng, NEAR);
    if (is_short && names->count)
        list = names;
    if (list && list->count)
        return vocabulary_word(vocabulary, list->items[rng_below(rng, list->count)]);
    return vocabulary->words.count
               ? vocabulary_word(vocabulary, rng_below(rng, vocabulary->words.count))
               : (Bytes){0};
}

Bytes vocabulary_draw_keyword(const Vocabulary *vocabulary, Rng *rng) {
    const WordList *list = &vocabulary->keywords;
    for (unsigned tries = 0; list->count && tries < 4; tries++) {
        uint32_t index = list->items[rng_below(rng, list->count)];
        if (is_keyword(&vocabulary->words.items[index]))
            return vocabulary_word(vocabulary, index);
    }
    return (Bytes){0};
}

Bytes vocabulary_draw_near(const Vocabulary *vocabulary, uint32_t hash, Rng *rng) {
    const KnownWord *word = find(vocabulary, hash);
    if (!word || !word->place)
        return (Bytes){0};
    size_t step = 1 + rng_below(rng, NEAR);
    size_t place = word->place - 1 + (rng_one_in(rng, 2) ? step : -step);
    return place < vocabulary->names.count
               ? vocabulary_word(vocabulary, vocabulary->names.items[place])
               : (Bytes){0};
}
