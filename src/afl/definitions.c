#include "afl/definitions.h"

#include "base/text.h"

#include <string.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS
#define QUOTED_SIZE 80U

static size_t index_of(const PathList *definitions, const char *name) {
    size_t length = strcspn(name, "="), at = 0;
    while (at < definitions->count && (strncmp(definitions->items[at], name, length) != 0 ||
                                       definitions->items[at][length] != '='))
        at++;
    return at;
}

const char *definitions_find(const PathList *definitions, const char *name) {
    size_t at = index_of(definitions, name);
    return at < definitions->count ? definitions->items[at] + strcspn(name, "=") + 1 : NULL;
}

static int by_bytes(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void definitions_put(PathList *definitions, const char *definition) {
    size_t at = index_of(definitions, definition);
    if (at == definitions->count)
        LIST_ADD(definitions, NULL);
    free(definitions->items[at]);
    definitions->items[at] = memory_format("%s", definition);
    qsort((void *)definitions->items, definitions->count, sizeof(char *), by_bytes);
}

static bool is_quote(char letter) {
    return letter == '\'' || letter == '"';
}

static bool refuse(const char *part, const char *problem, Error *error) {
    char quoted[QUOTED_SIZE];
    text_copy_line(quoted, sizeof quoted, part);
    return error_set(error, "%s at: %s", problem, quoted);
}

bool definitions_parse(const char *text, PathList *definitions, Error *error) {
    for (const char *at = text; *(at += strspn(at, SPACES));) {
        size_t name = strspn(at, NAME_LETTERS);
        if (!name || strchr(DIGITS, at[0]) || at[name] != '=')
            return refuse(at, "NAME=VALUE is expected", error);
        bool quoted = is_quote(at[name + 1]);
        const char *value = at + name + 1 + quoted;
        const char *end = quoted ? strchr(value, value[-1]) : value + strcspn(value, SPACES);
        if (!end)
            return refuse(at, "a quote is not closed", error);
        char *definition = memory_format("%.*s=%.*s", (int)name, at, (int)(end - value), value);
        definitions_put(definitions, definition);
        free(definition);
        at = end + quoted;
    }
    return true;
}

char *definitions_spell(const PathList *definitions) {
    Buffer text = {0};
    for (size_t i = 0; i < definitions->count; i++) {
        const char *definition = definitions->items[i];
        size_t name = strcspn(definition, "=");
        const char *value = definition + name + (definition[name] == '='), *quote = "";
        if (is_quote(value[0]) || strpbrk(value, SPACES))
            quote = strchr(value, '"') ? "'" : "\"";
        text_add(&text, "%s%.*s=%s%s%s", i ? " " : "", (int)name, definition, quote, value, quote);
    }
    return text_take(&text);
}
