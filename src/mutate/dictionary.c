#include "mutate/dictionary.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"

#include <ctype.h>
#include <string.h>

#define MAX_FILE_MB 64U

typedef struct TokenSpan {
    size_t offset, size;
} TokenSpan;

struct Dictionary {
    Buffer bytes; /* of all tokens */
    LIST(TokenSpan) tokens;
    Map hashes;
};

Dictionary *dictionary_new(void) {
    return memory_new(1, sizeof(Dictionary));
}

void dictionary_free(Dictionary *dictionary) {
    if (!dictionary)
        return;
    buffer_free(&dictionary->bytes);
    free(dictionary->tokens.items);
    map_free(&dictionary->hashes);
    free(dictionary);
}

void dictionary_add(Dictionary *dictionary, Bytes token) {
    if (token.size == 0 || map_get(&dictionary->hashes, hash_bytes(token)))
        return;
    *map_at(&dictionary->hashes, hash_bytes(token)) = 1;
    LIST_ADD(&dictionary->tokens, (TokenSpan){dictionary->bytes.size, token.size});
    buffer_append(&dictionary->bytes, token);
}

size_t dictionary_count(const Dictionary *dictionary) {
    return dictionary->tokens.count;
}

Bytes dictionary_token(const Dictionary *dictionary, size_t index) {
    TokenSpan span = dictionary->tokens.items[index];
    return (Bytes){dictionary->bytes.data + span.offset, span.size};
}

static Bytes after(Bytes text, size_t count) {
    return (Bytes){text.data + count, text.size - count};
}

static bool starts_with(Bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* A byte-order mark counts on any line, since dictionaries get joined with `cat`. No-break spaces
 * come with text from a web page. */
static const char *const spaces[] = {" ", "\t", "\f", "\v", "\xef\xbb\xbf", "\xc2\xa0"};

static Bytes trimmed(Bytes text) {
    for (size_t i = 0; i < COUNT_OF(spaces);) {
        size_t size = strlen(spaces[i]);
        bool leads = starts_with(text, spaces[i]);
        if (leads || (text.size >= size && starts_with(after(text, text.size - size), spaces[i]))) {
            text = (Bytes){text.data + (leads ? size : 0), text.size - size};
            i = 0;
        } else {
            i++;
        }
    }
    return text;
}

/* Consumes up to `most` digits. Returns how many there were. */
static size_t take_digits(Bytes *text, unsigned base, size_t most, unsigned *value) {
    static const char digits[] = "0123456789abcdef";
    size_t count = 0;
    for (*value = 0; count < most && text->size; count++) {
        const char *digit = memchr(digits, tolower(text->data[0]), base);
        if (!digit)
            break;
        *value = *value * base + (unsigned)(digit - digits);
        *text = after(*text, 1);
    }
    return count;
}

/* Consumes what follows a backslash. */
static bool take_escape(Bytes *text, uint8_t *byte, Error *error) {
    static const char letters[] = "\\\"'?abefnrtv";
    static const char meanings[] = "\\\"'?\a\b\033\f\n\r\t\v";
    unsigned value = 0;
    if (take_digits(text, 8, 3, &value)) {
        *byte = (uint8_t)value;
        return value <= UINT8_MAX || error_set(error, "\\%o is more than a byte", value);
    }
    if (text->size == 0)
        return error_set(error, "the closing quote is escaped: write a backslash as \\\\");
    uint8_t letter = text->data[0];
    *text = after(*text, 1);
    if (letter == 'x') {
        size_t count = take_digits(text, 16, 2, &value);
        *byte = (uint8_t)value;
        return count == 2 || error_set(error, "\\x needs two hex digits");
    }
    const char *known = memchr(letters, letter, sizeof letters - 1);
    if (!known)
        return error_set(error, "unknown escape \\%c: write a backslash as \\\\, a byte as \\xNN",
                         isgraph(letter) ? letter : '?');
    *byte = (uint8_t)meanings[known - letters];
    return true;
}

/* Consumes "u" and four hex digits, or "U" and eight, and adds that character in UTF-8. */
static bool take_character(Bytes *text, Buffer *token, Error *error) {
    static const uint8_t marks[] = {0, 0xc0, 0xe0, 0xf0};
    size_t digits = text->data[0] == 'u' ? 4 : 8;
    unsigned code = 0;
    *text = after(*text, 1);
    if (take_digits(text, 16, digits, &code) != digits)
        return error_set(error,
                         "\\u needs four hex digits, and \\U eight: write a backslash as \\\\");
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return error_set(error, "U+%X is no character: write its bytes as \\xNN", code);
    size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = more; i > 0; i--, code >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
    bytes[0] = (uint8_t)(marks[more] | code);
    buffer_append(token, (Bytes){bytes, more + 1});
    return true;
}

static bool unescape(Bytes text, Buffer *token, Error *error) {
    token->size = 0;
    while (text.size) {
        uint8_t byte = text.data[0];
        text = after(text, 1);
        bool is_character = byte == '\\' && text.size && tolower(text.data[0]) == 'u';
        if (is_character ? !take_character(&text, token, error)
                         : byte == '\\' && !take_escape(&text, &byte, error))
            return false;
        buffer_append(token, (Bytes){&byte, !is_character});
    }
    return token->size <= DICTIONARY_MAX_TOKEN ||
           error_set(error, "the token has over %u bytes: shorten it", DICTIONARY_MAX_TOKEN);
}

/* The offset of the quote that ends the line or precedes a comment, or else `text.size`. Other
 * quotes belong to the token, escaped or not, as they do for libFuzzer and AFL++. */
static size_t closing_quote(Bytes text) {
    for (size_t i = 0; i + 1 < text.size; i++) {
        if (text.data[i] == '\\')
            i++;
        else if (text.data[i] == '"' && text.data[i + 1] != '#' &&
                 starts_with(trimmed(after(text, i + 1)), "#"))
            return i;
    }
    return text.size && text.data[text.size - 1] == '"' ? text.size - 1 : text.size;
}

/* Names and levels mean nothing here, so all that precedes the first quote is passed over. */
static bool parse_line(Bytes line, Buffer *token, Error *error) {
    const uint8_t *opening = memchr(line.data, '"', line.size);
    if (!opening)
        return error_set(error, "no token in double quotes: write \"value\" or name=\"value\"");
    Bytes value = after(line, (size_t)(opening - line.data) + 1);
    size_t size = closing_quote(value);
    if (size == value.size)
        return error_set(error, "the line does not end with the token's closing quote");
    return unescape((Bytes){value.data, size}, token, error);
}

/* Lines end with LF, CRLF or CR. */
static Bytes take_line(Bytes *text) {
    Bytes line = {text->data, 0};
    while (line.size < text->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *text = after(*text, line.size);
    *text = after(*text, starts_with(*text, "\r\n") ? 2 : MIN(text->size, 1));
    return line;
}

static bool parse_text(Dictionary *dictionary, const char *path, Bytes text, Error *error) {
    if (text.size > (size_t)MAX_FILE_MB << 20)
        return error_set(error, "%s has over %u MB: is it a dictionary?", path, MAX_FILE_MB);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return error_set(error, "%s is UTF-16 text: save it as UTF-8", path);
    Buffer token = {0};
    bool ok = true;
    for (size_t number = 1; ok && text.size; number++) {
        Bytes line = trimmed(take_line(&text));
        if (line.size == 0 || line.data[0] == '#')
            continue;
        ok = parse_line(line, &token, error) ||
             error_set(error, "%s:%zu: %s", path, number, error->message);
        if (ok)
            dictionary_add(dictionary, buffer_bytes(&token));
    }
    buffer_free(&token);
    return ok;
}

static bool load_folder(Dictionary *dictionary, const char *folder, Error *error) {
    PathList paths = {0};
    Buffer token = {0};
    bool ok = file_find(folder, &paths, error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        ok = file_read(paths.items[i], DICTIONARY_MAX_TOKEN, &token, error);
        if (ok && token.size > DICTIONARY_MAX_TOKEN)
            ok = error_set(error, "%s has over %u bytes, too many for a token: move it out of %s",
                           paths.items[i], DICTIONARY_MAX_TOKEN, folder);
        if (ok)
            dictionary_add(dictionary, buffer_bytes(&token));
    }
    buffer_free(&token);
    path_list_free(&paths);
    return ok;
}

static bool load_file(Dictionary *dictionary, const char *path, Error *error) {
    Buffer text = {0};
    bool ok = file_read(path, (size_t)MAX_FILE_MB << 20, &text, error) &&
              parse_text(dictionary, path, buffer_bytes(&text), error);
    buffer_free(&text);
    return ok;
}

bool dictionary_load(Dictionary *dictionary, const char *path, Error *error) {
    /* afl-fuzz takes FILE@LEVEL. */
    const char *at = strrchr(path, '@');
    bool has_level = at && at[1] && !at[1 + strspn(at + 1, "0123456789")] && !file_exists(path);
    char *name = memory_format("%.*s", (int)(has_level ? (size_t)(at - path) : strlen(path)), path);
    bool ok = file_is_folder(name) ? load_folder(dictionary, name, error)
                                   : load_file(dictionary, name, error);
    free(name);
    return ok;
}
