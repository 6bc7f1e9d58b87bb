#include "phrases/edit/literals.h"

#include "base/text.h"

#define MAX_COPIED_STRING 48U
#define MAX_STRING 512U

#define DRAW(rng, texts) text_bytes((texts)[rng_below(rng, COUNT_OF(texts))])

void literals_add_number(Buffer *text, Rng *rng) {
    static const char *const odd[] = {"0",    "0",    "1",     "-1",    "0.5",    "-2.5",
                                      "1e9",  "1e21", "1e308", "1e999", "1e-7",   "1e-320",
                                      "-0.0", "010",  "0x7f",  "1000",  "0xffff", "123456.789"};
    if (text->size && lexemes_is_word_byte(text->data[text->size - 1]))
        text_add(text, " ");
    switch (rng_below(rng, 8)) {
    case 0:
        text_add(
            text, "%s%llu", rng_one_in(rng, 4) ? "-" : "",
            (1ULL << (rng_one_in(rng, 2) ? (8U << rng_below(rng, 4)) - 1 : rng_below(rng, 64))) -
                rng_below(rng, 2));
        break;
    case 1:
        text_add(text, "%d", (int)rng_below(rng, 140) - 12);
        break;
    case 2:
    case 3:
    case 4:
        text_add(text, "%d", (int)rng_below(rng, 6));
        break;
    default:
        buffer_append(text, DRAW(rng, odd));
    }
}

void literals_add_operator(Buffer *text, const Language *language, Rng *rng) {
    static const char signs[] = "+-*/%&|^<>=!~?:.@#";
    Bytes known = rng_one_in(rng, 4) ? (Bytes){0} : pool_draw(language->pool, PHRASE_OPERATOR, rng);
    buffer_append(text, known);
    if (known.size)
        return;
    char sign = signs[rng_below(rng, sizeof signs - 1)];
    for (size_t count = 1 + rng_below(rng, 2) * (1 + rng_one_in(rng, 4)); count; count--)
        text_add(text, "%c", sign);
    if (rng_one_in(rng, 3))
        text_add(text, "=");
}

/* Strings hold small languages of their own: patterns, formats, dates, numbers and code. */
static void add_piece(Buffer *piece, const Language *language, Rng *rng) {
    static const char *const marks[] = {"()",
                                        "[]",
                                        "{}",
                                        "(.)",
                                        "[a-z]",
                                        "[^a]",
                                        "{1,2}",
                                        "*",
                                        "+",
                                        "?",
                                        "|",
                                        "^",
                                        "$",
                                        ".",
                                        " ",
                                        "-",
                                        ":",
                                        ",",
                                        "/",
                                        "a",
                                        "b",
                                        "A",
                                        "ab",
                                        "\xc3\xa9",
                                        "\xe2\x82\xac",
                                        "\xf0\x9f\x98\x80"};
    size_t strings = dictionary_count(language->strings);
    char letter = (char)((rng_one_in(rng, 3) ? 'A' : 'a') + rng_below(rng, 26));
    switch (rng_below(rng, 12)) {
    case 0:
        text_add(piece, "%s%c", rng_one_in(rng, 2) ? "\\" : "\\\\", letter);
        break;
    case 1:
        text_add(piece, "%%%.0d%c", rng_one_in(rng, 4) ? (int)rng_below(rng, 20) : 0, letter);
        break;
    case 2:
        literals_add_number(piece, rng);
        break;
    case 3:
        buffer_append(piece, vocabulary_draw(language->vocabulary, 0, rng));
        break;
    case 4:
        if (strings)
            buffer_append(piece, dictionary_token(language->strings, rng_below(rng, strings)));
        piece->size = MIN(piece->size, MAX_COPIED_STRING);
        break;
    case 5:
        buffer_append(piece, pool_draw(language->pool, (PhraseKind)rng_below(rng, 3), rng));
        break;
    case 6:
    case 7:
    case 8:
        text_add(piece, "%c", (char)(' ' + rng_below(rng, '~' + 1 - ' ')));
        break;
    default:
        buffer_append(piece, DRAW(rng, marks));
    }
}

static void change_contents(Buffer *contents, const Language *language, Rng *rng) {
    Buffer piece = {0};
    size_t at = rng_below(rng, contents->size + 1);
    size_t size = rng_below(rng, contents->size - at + 1);
    if (size && rng_one_in(rng, 6)) {
        for (size_t copies = rng_below(rng, (size_t)2 << rng_below(rng, 5));
             copies && piece.size < MAX_STRING; copies--)
            buffer_append(&piece, (Bytes){contents->data + at, size});
    } else {
        add_piece(&piece, language, rng);
        size = rng_one_in(rng, 4) ? size : rng_one_in(rng, 3) && size;
    }
    buffer_replace(contents, at, size, buffer_bytes(&piece));
    buffer_free(&piece);
}

/* Escapes what would end the string. */
static void add_quoted(Buffer *text, Bytes contents, uint8_t quote) {
    buffer_append(text, (Bytes){&quote, 1});
    for (size_t i = 0; i < contents.size; i++) {
        uint8_t byte = contents.data[i] == '\n' ? 'n' : contents.data[i];
        if (byte == '\\' && i + 1 < contents.size && contents.data[i + 1] != '\n') {
            buffer_append(text, (Bytes){contents.data + i++, 2});
            continue;
        }
        if (byte == quote || byte == '\\' || contents.data[i] == '\n')
            buffer_append(text, text_bytes("\\"));
        buffer_append(text, (Bytes){&byte, 1});
    }
    buffer_append(text, (Bytes){&quote, 1});
}

void literals_add_string(Buffer *text, Bytes string, const Language *language, Rng *rng) {
    Buffer contents = {0};
    uint8_t quote = string.size ? string.data[0] : rng_one_in(rng, 3) ? '\'' : '"';
    if (string.size > 2 && !rng_one_in(rng, 8))
        buffer_assign(&contents, (Bytes){string.data + 1, string.size - 2});
    for (size_t changes = 1 + rng_below(rng, (size_t)1 << rng_below(rng, 3)); changes; changes--)
        change_contents(&contents, language, rng);
    add_quoted(text, buffer_bytes(&contents), quote);
    buffer_free(&contents);
}
