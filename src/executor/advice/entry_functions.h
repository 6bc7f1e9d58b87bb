/* Guesses from their names which of a library's functions take an input and parse it. */
#ifndef MIRAGE_EXECUTOR_ADVICE_ENTRY_FUNCTIONS_H
#define MIRAGE_EXECUTOR_ADVICE_ENTRY_FUNCTIONS_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_ENTRY_FUNCTIONS 5U
#define MAX_ENTRY_NAME 64U

typedef struct EntryFunction {
    char name[MAX_ENTRY_NAME + 1]; /* of letters, digits, underscores and colons */
    bool is_cxx;
    int score;
} EntryFunction;

/* The likeliest first. Starts as `{0}`. */
typedef struct EntryFunctions {
    EntryFunction items[MAX_ENTRY_FUNCTIONS];
    size_t count;
} EntryFunctions;

/* `symbol` may hold any bytes. */
void entry_functions_consider(EntryFunctions *entries, const char *symbol);

#endif
