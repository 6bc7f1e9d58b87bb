/* Compares and copies the words of a command line. */
#ifndef MIRAGE_CC_WORD_H
#define MIRAGE_CC_WORD_H

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

/* A list is one string, with a space before and after every word. */
static inline bool word_is_listed(const char *list, const char *word) {
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static inline const char *word_after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static inline char *word_copy(const char *word) {
    return memory_format("%s", word);
}

static inline void word_replace(char **text, const char *replacement) {
    free(*text);
    *text = word_copy(replacement);
}

#endif
