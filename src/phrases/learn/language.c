#include "phrases/learn/language.h"

#include "phrases/learn/program_strings.h"

/* Of a longer change, only this many lexemes at each end have traits. */
#define EDGE_LEXEMES 10U
/* How far back a keyword or the definition of a name is looked for. */
#define KEYWORD_REACH 16U
#define NAME_REACH 256U

Language language_new(void) {
    return (Language){.strings = dictionary_new(),
                      .vocabulary = vocabulary_new(),
                      .pool = pool_new(),
                      .syntax = odds_new(),
                      .meaning = odds_new()};
}

void language_free(Language *language) {
    dictionary_free(language->strings);
    vocabulary_free(language->vocabulary);
    pool_free(language->pool);
    odds_free(language->syntax);
    odds_free(language->meaning);
}

void language_add_program(Language *language, const char *path) {
    Dictionary *others = dictionary_new();
    size_t first = dictionary_count(language->strings);
    program_strings_load(language->strings, others, path);
    for (size_t i = first; i < dictionary_count(language->strings); i++)
        vocabulary_add_string(language->vocabulary, dictionary_token(language->strings, i), true);
    for (size_t i = 0; i < dictionary_count(others); i++)
        vocabulary_add_string(language->vocabulary, dictionary_token(others, i), false);
    dictionary_free(others);
}

void language_add_string(Language *language, Bytes string) {
    dictionary_add(language->strings, string);
    vocabulary_add_string(language->vocabulary, string, true);
}

void language_read(const Language *language, Lexed *lexed, Bytes text) {
    lexemes_read(lexed, text, language->comments);
    vocabulary_mark_keywords(language->vocabulary, lexed);
}

static uint64_t combine(uint64_t trait, uint64_t more) {
    return (trait ^ trait >> 29) * 0x9e3779b97f4a7c15U + more;
}

/* The class of the last keyword on this level, or of what starts the statement. */
static uint32_t governor(const Lexed *lexed, size_t index) {
    for (unsigned steps = 0; steps < KEYWORD_REACH; steps++) {
        LexemeKind kind = lexed_kind(lexed, --index);
        if (kind == LEXEME_NONE || kind == LEXEME_KEYWORD || kind == LEXEME_OPEN ||
            kind == LEXEME_END)
            return lexed_class(lexed, index);
        index = lexed->lexemes.items[index].partner;
    }
    return LEXEME_WORD;
}

/* Those of the gap before a lexeme, or after the last. */
static void add_gap_traits(const Lexed *lexed, size_t index, Traits *traits) {
    uint64_t own = lexed_class(lexed, index);
    uint64_t pair = combine(lexed_class(lexed, index - 1) + UINT64_C(1), own);
    traits_add(traits, pair);
    /* What stands before a group says more than its last lexeme does. */
    size_t last = lexed_kind(lexed, index - 1) == LEXEME_CLOSE
                      ? lexed->lexemes.items[index - 1].partner
                      : index - 1;
    traits_add(traits, combine(pair, lexed_class(lexed, last - 1)));
    LexemeKind kind = lexed_kind(lexed, index);
    if (kind == LEXEME_WORD || kind == LEXEME_NUMBER || kind == LEXEME_STRING)
        return;
    traits_add(traits, combine(combine(2, governor(lexed, index)), own));
    uint32_t parent = kind == LEXEME_NONE ? NO_LEXEME : lexed->lexemes.items[index].parent;
    if (kind != LEXEME_OPEN && kind != LEXEME_CLOSE && parent != NO_LEXEME)
        traits_add(traits, combine(combine(combine(3, lexed_class(lexed, parent)),
                                           lexed_class(lexed, parent - (size_t)1)),
                                   own));
}

/* Equal for texts with the same keywords in any order. A change in it shows a `do` without `end`.
 */
static uint64_t keyword_sum(const Lexed *lexed) {
    uint64_t sum = 0;
    for (size_t i = 0; i < lexed->lexemes.count; i++)
        if (lexed_kind(lexed, i) == LEXEME_KEYWORD || lexed_kind(lexed, i) == LEXEME_STRAY)
            sum += rng_mix(lexed_class(lexed, i));
    return sum;
}

void language_syntax_traits(const Lexed *before, const Lexed *after, Extent changed,
                            Traits *traits) {
    size_t first = lexed_index_at(after, changed.start);
    size_t last = MIN(lexed_index_at(after, changed.end) + 1, after->lexemes.count);
    for (size_t i = first; i <= last; i++)
        if (i < first + EDGE_LEXEMES || i + EDGE_LEXEMES > last)
            add_gap_traits(after, i, traits);
    uint64_t difference = keyword_sum(after) - keyword_sum(before);
    if (difference)
        traits_add(traits, difference);
}

/* How a name is first used, which is likely to be its definition, such as after `table`. */
static uint64_t first_use(const Lexed *lexed, size_t index) {
    for (size_t i = index - MIN(index, NAME_REACH); i < index; i++)
        if (lexed->lexemes.items[i].hash == lexed->lexemes.items[index].hash)
            return combine(governor(lexed, i) + UINT64_C(1), lexed_class(lexed, i + 1));
    return 0;
}

void language_meaning_traits(const Language *language, const Lexed *after, Extent changed,
                             Traits *traits) {
    const TextLexeme *all = after->lexemes.items;
    size_t first = lexed_index_at(after, changed.start);
    for (size_t i = first;
         i < after->lexemes.count && all[i].start < changed.end && traits->count < MAX_TRAITS;
         i++) {
        if (all[i].kind != LEXEME_WORD) {
            /* An error of the lexer may pass for one that comes after the parser. */
            if (all[i].kind != LEXEME_NUMBER && all[i].kind != LEXEME_CLOSE)
                traits_add(traits, combine(ROLES + 1, lexed_class(after, i)));
            continue;
        }
        unsigned role = vocabulary_role(after, i);
        if (vocabulary_has(language->vocabulary, all[i].hash))
            traits_add(traits, combine(all[i].hash, role));
        else
            traits_add(traits,
                       combine(combine(role + 1, first_use(after, i)),
                               lexed_kind(after, i - 1) == LEXEME_KEYWORD ? all[i - 1].hash : 0));
    }
}

void language_add_text(Language *language, const Lexed *lexed) {
    pool_add(language->pool, lexed, language->vocabulary);
    for (size_t i = 0; i <= lexed->lexemes.count; i++) {
        Traits traits;
        traits.count = 0;
        add_gap_traits(lexed, i, &traits);
        odds_learn(language->syntax, &traits, true);
        if (lexed_kind(lexed, i) == LEXEME_WORD || lexed_kind(lexed, i) == LEXEME_KEYWORD)
            vocabulary_note_use(language->vocabulary, lexed->lexemes.items[i].hash,
                                vocabulary_role(lexed, i), true);
    }
}
