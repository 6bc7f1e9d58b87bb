#include "phrases/text/lexemes.h"

#include <string.h>

#define MAX_OPERATOR 4U
/* Of a text's bytes, at most one in this many is not printable. */
#define ODD_BYTE_ONE_IN 10U

const CommentStyle comment_styles[COMMENT_STYLES] = {
    {"/*", "*/"}, {"(*", "*)"}, {"//", "\n"}, {"#", "\n"}, {"--", "\n"}, {";", "\n"}, {"%", "\n"},
};

static bool is_digit(uint8_t byte) {
    return (unsigned)(byte - '0') < 10;
}

bool lexemes_is_word_byte(uint8_t byte) {
    return (unsigned)((byte | 0x20) - 'a') < 26 || is_digit(byte) || byte == '_' || byte == '$';
}

static LexemeKind kind_of(uint8_t byte) {
    switch (byte) {
    case ' ':
    case '\t':
    case '\r':
        return LEXEME_NONE;
    case '"':
    case '\'':
    case '`':
        return LEXEME_STRING;
    case '.':
        return LEXEME_DOT;
    case ',':
        return LEXEME_COMMA;
    case ';':
    case '\n':
        return LEXEME_END;
    case '(':
    case '[':
    case '{':
        return LEXEME_OPEN;
    case ')':
    case ']':
    case '}':
        return LEXEME_CLOSE;
    default:
        if (lexemes_is_word_byte(byte))
            return is_digit(byte) ? LEXEME_NUMBER : LEXEME_WORD;
        return byte > ' ' && byte <= '~' ? LEXEME_OPERATOR : LEXEME_STRAY;
    }
}

uint32_t lexemes_hash(Bytes word) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < word.size; i++)
        hash = (hash ^ word.data[i]) * 16777619U;
    return hash;
}

/* Where the comment that starts at `at` ends, or `at` if none does. The end of a line stays. */
static size_t skip_comment(Bytes text, size_t at, unsigned comments) {
    for (; comments; comments &= comments - 1) {
        const CommentStyle *style = &comment_styles[__builtin_ctz(comments)];
        if (text.data[at] != (uint8_t)style->open[0])
            continue;
        size_t opening = strlen(style->open), closing = strlen(style->close);
        if (text.size - at < opening || memcmp(text.data + at, style->open, opening) != 0)
            continue;
        const uint8_t *close =
            memmem(text.data + at + opening, text.size - at - opening, style->close, closing);
        return close ? (size_t)(close - text.data) + (*close == '\n' ? 0 : closing) : text.size;
    }
    return at;
}

/* Where the string that starts at `at` ends, or 0 if it does not in its line. */
static size_t string_end(Bytes text, size_t at) {
    for (size_t i = at + 1; i < text.size && text.data[i] != '\n'; i++) {
        if (text.data[i] == text.data[at])
            return i + 1;
        i += text.data[i] == '\\';
    }
    return 0;
}

static bool continues(Bytes text, size_t start, size_t at, LexemeKind kind) {
    uint8_t byte = text.data[at];
    switch (kind) {
    case LEXEME_WORD:
        return lexemes_is_word_byte(byte);
    case LEXEME_NUMBER:
        return lexemes_is_word_byte(byte) || (at + 1 < text.size && is_digit(text.data[at + 1]) &&
                                              (byte == '.' || ((byte == '-' || byte == '+') &&
                                                               (text.data[at - 1] | 0x20) == 'e')));
    case LEXEME_OPERATOR:
        return kind_of(byte) == kind && at - start < MAX_OPERATOR;
    case LEXEME_DOT:
    case LEXEME_STRAY:
        return kind_of(byte) == kind;
    default:
        return byte == '\n' && text.data[start] == '\n';
    }
}

static TextLexeme read_lexeme(Bytes text, size_t at, LexemeKind kind) {
    size_t end = at + 1;
    if (kind == LEXEME_STRING) {
        end = MAX(string_end(text, at), end);
        kind = end > at + 1 ? kind : LEXEME_STRAY;
    } else {
        while (end < text.size && continues(text, at, end, kind))
            end++;
    }
    /* The ends of several lines are like that of one. */
    size_t hashed = kind == LEXEME_END ? 1 : end - at;
    return (TextLexeme){.start = (uint32_t)at,
                        .end = (uint32_t)end,
                        .hash = lexemes_hash((Bytes){text.data + at, hashed}),
                        .kind = kind == LEXEME_DOT && end > at + 1 ? LEXEME_OPERATOR : kind};
}

static void pair_brackets(Lexed *lexed) {
    TextLexeme *all = lexed->lexemes.items;
    uint32_t open = NO_LEXEME;
    for (uint32_t i = 0; i < lexed->lexemes.count; i++) {
        all[i].partner = i;
        all[i].parent = open;
        if (all[i].kind == LEXEME_OPEN) {
            open = i;
        } else if (all[i].kind == LEXEME_CLOSE) {
            uint8_t first = open == NO_LEXEME ? 0 : lexed->text.data[all[open].start];
            if (lexed->text.data[all[i].start] != first + (first == '(' ? 1 : 2)) {
                all[i].kind = LEXEME_STRAY;
                continue;
            }
            all[i].partner = open;
            all[open].partner = i;
            open = all[i].parent = all[open].parent;
        }
    }
    for (; open != NO_LEXEME; open = all[open].parent)
        all[open].kind = LEXEME_STRAY;
}

void lexemes_read(Lexed *lexed, Bytes text, unsigned comments) {
    lexed->text = text;
    lexed->lexemes.count = 0;
    LIST_RESERVE(&lexed->lexemes, text.size + 1);
    for (size_t at = 0; at < text.size;) {
        LexemeKind kind = kind_of(text.data[at]);
        size_t next = kind == LEXEME_NONE   ? at + 1
                      : kind == LEXEME_WORD ? at
                                            : skip_comment(text, at, comments);
        if (next == at)
            next = (lexed->lexemes.items[lexed->lexemes.count++] = read_lexeme(text, at, kind)).end;
        at = next;
    }
    pair_brackets(lexed);
}

void lexemes_free(Lexed *lexed) {
    free(lexed->lexemes.items);
    *lexed = (Lexed){0};
}

bool lexemes_are_text(Bytes bytes) {
    size_t odd = 0, words = 0, changes = 0;
    for (size_t i = 0; i < bytes.size && odd * ODD_BYTE_ONE_IN <= bytes.size; i++) {
        bool in_word = lexemes_is_word_byte(bytes.data[i]);
        odd += kind_of(bytes.data[i]) == LEXEME_STRAY;
        words += in_word;
        changes += i && in_word != lexemes_is_word_byte(bytes.data[i - 1]);
    }
    return words && changes > 1 && odd * ODD_BYTE_ONE_IN <= bytes.size;
}

void lexemes_join(Buffer *text, Bytes more) {
    if (text->size && more.size && lexemes_is_word_byte(text->data[text->size - 1]) &&
        lexemes_is_word_byte(more.data[0]))
        buffer_append(text, (Bytes){(const uint8_t *)" ", 1});
    buffer_append(text, more);
}

uint32_t lexed_class(const Lexed *lexed, size_t index) {
    LexemeKind kind = lexed_kind(lexed, index);
    if (kind == LEXEME_NONE || kind == LEXEME_WORD || kind == LEXEME_NUMBER)
        return kind;
    const TextLexeme *lexeme = &lexed->lexemes.items[index];
    if (kind == LEXEME_STRING)
        return lexed->text.data[lexeme->start];
    return kind == LEXEME_STRAY ? kind : lexeme->hash;
}

size_t lexed_index_at(const Lexed *lexed, size_t offset) {
    size_t low = 0, high = lexed->lexemes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lexed->lexemes.items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
