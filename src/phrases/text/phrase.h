/* Finds the phrases of a text: runs of lexemes, with whole pairs of brackets, that a parser is
 * likely to take as one thing. */
#ifndef MIRAGE_PHRASES_TEXT_PHRASE_H
#define MIRAGE_PHRASES_TEXT_PHRASE_H

#include "phrases/text/lexemes.h"

typedef enum PhraseKind {
    PHRASE_OPERAND,   /* a.b(c)[d] */
    PHRASE_ITEM,      /* all up to the next comma, such as a + b */
    PHRASE_STATEMENT, /* with its semicolon or the end of its line */
    PHRASE_SUFFIX,    /* what carries an operand on, such as .b(c), + b or ORDER BY b */
    PHRASE_GROUP,     /* brackets and all between them */
    PHRASE_CLAUSE,    /* from a keyword to a later one, such as do ... end */
    PHRASE_OPERATOR,
    PHRASE_KINDS
} PhraseKind;

/* The lexemes from `first` up to, but not including, `end`. None has more than this many outside
 * its brackets, so that finding one takes constant time. */
#define PHRASE_MAX_WIDTH 48U

typedef struct Phrase {
    size_t first, end;
} Phrase;

/* The phrase of this kind that starts at a lexeme. It is empty if none does. Where several do,
 * `choice` says which. */
Phrase phrase_at(const Lexed *lexed, PhraseKind kind, size_t first, unsigned choice);

/* Whether an operand may end with this lexeme. */
bool phrase_ends_operand(const Lexed *lexed, size_t index);
/* Whether a statement may start at this lexeme, or after the last if `index` is their count. */
bool phrase_starts_statement(const Lexed *lexed, size_t index);

/* Offsets in a text, from `start` up to `end`. */
typedef struct Extent {
    size_t start, end;
} Extent;

/* That of an empty phrase is empty, and lies just after the lexeme before it. */
Extent phrase_extent(const Lexed *lexed, Phrase phrase);
Bytes phrase_bytes(const Lexed *lexed, Phrase phrase);

static inline Bytes extent_bytes(Bytes text, Extent extent) {
    return (Bytes){extent.start ? text.data + extent.start : text.data, extent.end - extent.start};
}

/* Makes `result` the text with `bytes` in place of the extent. */
void extent_replace(Buffer *result, Bytes text, Extent extent, Bytes bytes);

#endif
