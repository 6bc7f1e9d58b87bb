/* A statement whose words are looked up in a table of keywords. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALTER,
    CASCADE,
    CREATE,
    DROP,
    INDEX,
    SELECT,
    TABLE,
    UNKNOWN
};

static const char *const keywords[] = {"alter", "cascade", "create", "drop",
                                       "index", "select",  "table"};

static int next_keyword(const uint8_t **text, const uint8_t *end) {
    char word[16];
    size_t size = 0;
    while (*text < end && **text == ' ')
        ++*text;
    while (*text < end && isalpha(**text) && size + 1 < sizeof word)
        word[size++] = (char)*(*text)++;
    word[size] = 0;
    int keyword = 0;
    while (keyword < UNKNOWN && strcmp(word, keywords[keyword]) != 0)
        keyword++;
    return keyword;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    if (next_keyword(&data, end) != DROP)
        return 0;
    if (next_keyword(&data, end) != TABLE)
        return 0;
    if (next_keyword(&data, end) == CASCADE)
        abort();
    return 0;
}
