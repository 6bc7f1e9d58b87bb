/* Splits text into the words, numbers, strings, operators and brackets that most languages have. */
#ifndef MIRAGE_PHRASES_TEXT_LEXEMES_H
#define MIRAGE_PHRASES_TEXT_LEXEMES_H

#include "base/buffer.h"
#include "base/memory.h"

typedef enum LexemeKind {
    LEXEME_NONE, /* what lies before the first and after the last */
    LEXEME_WORD,
    LEXEME_KEYWORD, /* a word that no name can stand in for; the lexer itself knows of none */
    LEXEME_NUMBER,
    LEXEME_STRING,
    LEXEME_OPERATOR,
    LEXEME_DOT,
    LEXEME_COMMA,
    LEXEME_END, /* a semicolon, or the end of a line */
    LEXEME_OPEN,
    LEXEME_CLOSE,
    LEXEME_STRAY /* a bracket or a quote without its partner, or bytes that are not text */
} LexemeKind;

#define NO_LEXEME UINT32_MAX

typedef struct TextLexeme {
    uint32_t start, end; /* offsets */
    uint32_t hash;       /* of its bytes */
    uint32_t partner;    /* the index of the other bracket, or else its own */
    uint32_t parent;     /* the index of the innermost bracket that is open here, or NO_LEXEME */
    LexemeKind kind;
} TextLexeme;

/* Starts as `{0}`, and reuses its memory. The text is borrowed. */
typedef struct Lexed {
    Bytes text;
    LIST(TextLexeme) lexemes;
} Lexed;

/* The ways in which a language may write a comment. A set of them has a bit for each. */
typedef struct CommentStyle {
    const char *open, *close;
} CommentStyle;

#define COMMENT_STYLES 7U
extern const CommentStyle comment_styles[COMMENT_STYLES];

/* Passes over spaces, and over comments in the styles of `comments`. */
void lexemes_read(Lexed *lexed, Bytes text, unsigned comments);
void lexemes_free(Lexed *lexed);

uint32_t lexemes_hash(Bytes word);
bool lexemes_is_word_byte(uint8_t byte);

/* Whether nearly all of the bytes are printable, and they are more than one word. */
bool lexemes_are_text(Bytes bytes);

/* Appends `more`, after a space if two words would otherwise run together. */
void lexemes_join(Buffer *text, Bytes more);

/* Any index will do, also one that has wrapped below 0. */
static inline LexemeKind lexed_kind(const Lexed *lexed, size_t index) {
    if (index >= lexed->lexemes.count)
        return LEXEME_NONE;
    return lexed->lexemes.items[index].kind;
}

static inline Bytes lexed_bytes(const Lexed *lexed, size_t index) {
    const TextLexeme *lexeme = &lexed->lexemes.items[index];
    return (Bytes){lexed->text.data + lexeme->start, lexeme->end - lexeme->start};
}

/* What a parser sees: equal for all names, for all numbers, and for all strings in one kind of
 * quotes. Any index will do. */
uint32_t lexed_class(const Lexed *lexed, size_t index);

/* The index of the first lexeme that ends after `offset`, or their count. */
size_t lexed_index_at(const Lexed *lexed, size_t offset);

#endif
