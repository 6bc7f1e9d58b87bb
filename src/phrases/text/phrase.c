#include "phrases/text/phrase.h"

#define BIT(kind) (1U << (kind))
#define ATOMS (BIT(LEXEME_WORD) | BIT(LEXEME_NUMBER) | BIT(LEXEME_STRING))
#define BOUNDS (BIT(LEXEME_NONE) | BIT(LEXEME_CLOSE) | BIT(LEXEME_STRAY))
#define SEPARATORS (BOUNDS | BIT(LEXEME_COMMA) | BIT(LEXEME_END))

static bool is(const Lexed *lexed, size_t index, unsigned kinds) {
    return BIT(lexed_kind(lexed, index)) & kinds;
}

static bool starts_with(const Lexed *lexed, size_t index, uint8_t byte) {
    return index < lexed->lexemes.count && lexed_bytes(lexed, index).data[0] == byte;
}

/* The index after a lexeme, or after the group that it opens. */
static size_t after(const Lexed *lexed, size_t index) {
    return MAX(lexed->lexemes.items[index].partner, index) + 1;
}

static size_t skip_until(const Lexed *lexed, size_t at, unsigned kinds) {
    for (unsigned width = 0; width < PHRASE_MAX_WIDTH && !is(lexed, at, kinds | BOUNDS); width++)
        at = after(lexed, at);
    return at;
}

bool phrase_ends_operand(const Lexed *lexed, size_t index) {
    return is(lexed, index, ATOMS | BIT(LEXEME_CLOSE));
}

bool phrase_starts_statement(const Lexed *lexed, size_t index) {
    if (!index || starts_with(lexed, index - 1, '{'))
        return true;
    if (is(lexed, index - 1, BIT(LEXEME_END)))
        return true;
    return starts_with(lexed, index - 1, '}') &&
           is(lexed, index, BIT(LEXEME_WORD) | BIT(LEXEME_KEYWORD) | BIT(LEXEME_NONE));
}

static bool is_member(const Lexed *lexed, size_t index) {
    return is(lexed, index, BIT(LEXEME_DOT)) &&
           is(lexed, index + 1, BIT(LEXEME_WORD) | BIT(LEXEME_KEYWORD));
}

/* Takes up to `most` calls, indices and members. */
static size_t skip_postfixes(const Lexed *lexed, size_t at, unsigned most) {
    for (; most; most--) {
        if (is_member(lexed, at))
            at += 2;
        else if (!is(lexed, at, BIT(LEXEME_OPEN)) || starts_with(lexed, at, '{'))
            break;
        if (is(lexed, at, BIT(LEXEME_OPEN)) && !starts_with(lexed, at, '{'))
            at = after(lexed, at);
    }
    return at;
}

static size_t skip_operand(const Lexed *lexed, size_t at, unsigned postfixes) {
    if (is_member(lexed, at))
        return skip_postfixes(lexed, at, postfixes + 1);
    if (!is(lexed, at, ATOMS | BIT(LEXEME_OPEN) | BIT(LEXEME_KEYWORD)))
        return at;
    return skip_postfixes(lexed, after(lexed, at), postfixes);
}

static size_t operand_end(const Lexed *lexed, size_t first, unsigned choice) {
    bool follows = phrase_ends_operand(lexed, first - 1);
    if (is(lexed, first - 1, BIT(LEXEME_DOT)) || (follows && !is(lexed, first, ATOMS)))
        return first;
    /* A keyword that stands alone or is called is a constant or a built-in. */
    if (is(lexed, first, BIT(LEXEME_KEYWORD)) &&
        (phrase_starts_statement(lexed, first) || is(lexed, first + 1, ATOMS)))
        return first;
    return skip_operand(lexed, first, choice % 4 < 2 ? PHRASE_MAX_WIDTH : choice % 2);
}

static size_t item_end(const Lexed *lexed, size_t first, unsigned choice) {
    if (phrase_ends_operand(lexed, first - 1) || is(lexed, first - 1, BIT(LEXEME_DOT)) ||
        (phrase_starts_statement(lexed, first) && is(lexed, first, BIT(LEXEME_KEYWORD))))
        return first;
    unsigned stops = SEPARATORS | (choice % 4 == 3 ? BIT(LEXEME_KEYWORD) : 0);
    return is(lexed, first, SEPARATORS) ? first : skip_until(lexed, after(lexed, first), stops);
}

static size_t statement_end(const Lexed *lexed, size_t first, unsigned choice) {
    if (!phrase_starts_statement(lexed, first) || is(lexed, first, SEPARATORS))
        return first;
    size_t end = first;
    for (unsigned width = 0; width < PHRASE_MAX_WIDTH && !is(lexed, end, BOUNDS); width++) {
        end = after(lexed, end);
        /* After a block, a keyword may start a statement, or carry this one on as `else` does. */
        if (phrase_starts_statement(lexed, end) &&
            (is(lexed, end - 1, BIT(LEXEME_END)) || !is(lexed, end, BIT(LEXEME_KEYWORD)) ||
             choice % 2))
            break;
    }
    return end;
}

static size_t suffix_end(const Lexed *lexed, size_t first, unsigned choice) {
    if (!phrase_ends_operand(lexed, first - 1))
        return first;
    if (is(lexed, first, BIT(LEXEME_DOT) | BIT(LEXEME_OPEN)))
        return skip_postfixes(lexed, first, 1 + choice % 2);
    size_t at = first;
    while (at - first < PHRASE_MAX_WIDTH &&
           is(lexed, at, BIT(LEXEME_OPERATOR) | BIT(LEXEME_KEYWORD) | BIT(LEXEME_COMMA)))
        at++;
    if (at == first)
        return first;
    return choice % 4 == 3 ? skip_until(lexed, at, SEPARATORS)
                           : skip_operand(lexed, at, PHRASE_MAX_WIDTH);
}

static size_t group_end(const Lexed *lexed, size_t first, unsigned choice) {
    (void)choice;
    return is(lexed, first, BIT(LEXEME_OPEN)) ? after(lexed, first) : first;
}

/* Ends before or after one of the next four keywords. */
static size_t clause_end(const Lexed *lexed, size_t first, unsigned choice) {
    if (!is(lexed, first, BIT(LEXEME_KEYWORD)))
        return first;
    size_t end = first, keywords = 1 + choice / 2 % 4;
    for (unsigned width = 0; keywords && width < PHRASE_MAX_WIDTH; width++) {
        end = after(lexed, end);
        if (is(lexed, end, BOUNDS))
            return end;
        keywords -= is(lexed, end, BIT(LEXEME_KEYWORD));
    }
    return keywords ? first : end + (choice + 1) % 2;
}

static size_t operator_end(const Lexed *lexed, size_t first, unsigned choice) {
    (void)choice;
    return first + is(lexed, first, BIT(LEXEME_OPERATOR));
}

static size_t (*const end_of[PHRASE_KINDS])(const Lexed *lexed, size_t first, unsigned choice) = {
    [PHRASE_OPERAND] = operand_end,     [PHRASE_ITEM] = item_end,
    [PHRASE_STATEMENT] = statement_end, [PHRASE_SUFFIX] = suffix_end,
    [PHRASE_GROUP] = group_end,         [PHRASE_CLAUSE] = clause_end,
    [PHRASE_OPERATOR] = operator_end,
};

Phrase phrase_at(const Lexed *lexed, PhraseKind kind, size_t first, unsigned choice) {
    return (Phrase){first,
                    first < lexed->lexemes.count ? end_of[kind](lexed, first, choice) : first};
}

Extent phrase_extent(const Lexed *lexed, Phrase phrase) {
    size_t end = phrase.end ? lexed->lexemes.items[phrase.end - 1].end : 0;
    return (Extent){phrase.first < phrase.end ? lexed->lexemes.items[phrase.first].start : end,
                    end};
}

Bytes phrase_bytes(const Lexed *lexed, Phrase phrase) {
    return extent_bytes(lexed->text, phrase_extent(lexed, phrase));
}

void extent_replace(Buffer *result, Bytes text, Extent extent, Bytes bytes) {
    buffer_assign(result, (Bytes){text.data, extent.start});
    lexemes_join(result, bytes);
    lexemes_join(result, extent_bytes(text, (Extent){extent.end, text.size}));
}
