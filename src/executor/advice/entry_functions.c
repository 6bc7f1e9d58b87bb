#include "executor/advice/entry_functions.h"

#include "base/demangle.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* A name without a verb is still better than none, unless something speaks against it. */
#define LEAST_SCORE (-1)
#define LONGEST_SIGNATURE 512U

/* Words, each between spaces. Of the verbs only the best counts, and of the others every row. */
typedef struct WordWeight {
    const char *words;
    int weight;
} WordWeight;

static const WordWeight verbs[] = {
    {" parse decode decompress uncompress inflate deserialize deserialise unmarshal unpack loads "
     "loadb demux unserialize ",
     10},
    {" load read compile eval tokenize import ", 8},
    {" scan lex process convert extract open validate verify feed execute from ", 4},
};

static const WordWeight hints[] = {
    {" buffer buf buff memory mem bytes data length stream ", 3},
    {" string str text document doc image message packet ", 2},
    {" file fd path filename io ", -2},
    {" free destroy delete release close end finish init new create alloc reset cleanup clear get "
     "set is has error version callback handler write print dump size bound internal impl detail "
     "priv private ",
     -8},
};

/* Splits at underscores, colons and digits, and where a capital starts a word. */
static size_t word_length(const char *text) {
    size_t length = 1;
    while (isupper((unsigned char)text[0]) && isupper((unsigned char)text[length]) &&
           !islower((unsigned char)text[length + 1]))
        length++;
    while (islower((unsigned char)text[length]))
        length++;
    return length;
}

static bool has_any_word(const char *name, const char *words) {
    while (*name) {
        size_t length = isalpha((unsigned char)*name) ? word_length(name) : 1;
        char word[MAX_ENTRY_NAME + 3];
        snprintf(word, sizeof word, " %.*s ", (int)length, name);
        if (strcasestr(words, word))
            return true;
        name += length;
    }
    return false;
}

static int score_name(const char *name) {
    int score = 0;
    for (size_t i = 0; i < COUNT_OF(verbs) && !score; i++)
        score = has_any_word(name, verbs[i].words) ? verbs[i].weight : 0;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (has_any_word(name, hints[i].words) && (score > 0 || hints[i].weight < 0))
            score += hints[i].weight;
    return score;
}

/* Only C++ has them in its symbols. */
static int score_parameters(const char *list) {
    if (strstr(list, "char const*") || strstr(list, "void const*") ||
        strstr(list, "basic_string") || strstr(list, "istream"))
        return 3;
    return strncmp(list, "()", 2) == 0 ? -6 : -3;
}

static bool is_likelier(const EntryFunction *a, const EntryFunction *b) {
    if (a->score != b->score)
        return a->score > b->score;
    size_t length = strlen(a->name), other = strlen(b->name);
    return length != other ? length < other : strcmp(a->name, b->name) < 0;
}

static void insert(EntryFunctions *entries, const EntryFunction *entry) {
    /* An overload takes the place of its namesake. */
    size_t at = 0;
    while (at < entries->count && strcmp(entries->items[at].name, entry->name) != 0)
        at++;
    if (at == entries->count && at < MAX_ENTRY_FUNCTIONS)
        entries->count++;
    else if (!is_likelier(entry, &entries->items[at = MIN(at, MAX_ENTRY_FUNCTIONS - 1)]))
        return;
    for (; at > 0 && is_likelier(entry, &entries->items[at - 1]); at--)
        entries->items[at] = entries->items[at - 1];
    entries->items[at] = *entry;
}

void entry_functions_consider(EntryFunctions *entries, const char *symbol) {
    EntryFunction entry = {.is_cxx = strncmp(symbol, "_Z", 2) == 0};
    char *text = demangle(symbol, LONGEST_SIGNATURE);
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (entry.is_cxx && text[length] == ':'))
        length++;
    const char *parameters = text[length] == '(' || text[length] == '[' ? strchr(text, '(') : NULL;
    if (length <= MAX_ENTRY_NAME && isalpha((unsigned char)text[0]) &&
        (entry.is_cxx ? parameters != NULL : !text[length])) {
        memcpy(entry.name, text, length);
        entry.score = score_name(entry.name) + (parameters ? score_parameters(parameters) : 0);
        if (entry.score >= LEAST_SCORE)
            insert(entries, &entry);
    }
    free(text);
}
