#include "cc/arguments.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

/* Response files may name one another, and so themselves. Clang reports that. */
#define MAX_NESTING 8

/* Reads one word, quoted as for GCC. Returns false at the end of the file. */
static bool read_word(FILE *file, Buffer *word) {
    bool begun = false;
    int quote = 0;
    word->size = 0;
    for (int letter = getc(file); letter != EOF; letter = getc(file)) {
        if (!quote && isspace(letter)) {
            if (begun)
                break;
            continue;
        }
        begun = true;
        if (quote ? letter == quote : letter == '"' || letter == '\'') {
            quote = quote ? 0 : letter;
            continue;
        }
        if (letter == '\\' && (letter = getc(file)) == EOF)
            break;
        buffer_append(word, (Bytes){&(uint8_t){(uint8_t)letter}, 1});
    }
    buffer_resize(word, word->size + 1);
    return begun;
}

static void expand(CompilerArguments *list, const char *argument, unsigned nesting) {
    /* What is read from a pipe would be lost to clang. */
    struct stat status;
    bool response = argument[0] == '@' && nesting < MAX_NESTING &&
                    stat(argument + 1, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = response ? fopen(argument + 1, "re") : NULL;
    if (!file) {
        LIST_ADD(list, memory_format("%s", argument));
        return;
    }
    Buffer word = {0};
    while (!feof(file) && !ferror(file) && read_word(file, &word))
        expand(list, (const char *)word.data, nesting + 1);
    buffer_free(&word);
    fclose(file);
}

void arguments_expand(CompilerArguments *list, const char *argument) {
    expand(list, argument, 0);
}

void arguments_insert(CompilerArguments *list, size_t index, const char *argument) {
    LIST_ADD(list, NULL);
    for (size_t i = list->count - 1; i > index; i--)
        list->items[i] = list->items[i - 1];
    list->items[index] = memory_format("%s", argument);
}

void arguments_shorten(CompilerArguments *list, size_t count) {
    while (list->count > count)
        free(list->items[--list->count]);
}

void arguments_free(CompilerArguments *list) {
    arguments_shorten(list, 0);
    free((void *)list->items);
    *list = (CompilerArguments){0};
}
