/* A harness for the reader of dictionaries. */
#define _GNU_SOURCE 1
#include "mutate/dictionary.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("dictionary", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    Dictionary *dictionary = dictionary_new();
    dictionary_load(dictionary, path, &(Error){0});
    for (size_t i = 0; i < dictionary_count(dictionary); i++) {
        Bytes token = dictionary_token(dictionary, i);
        if (token.size == 0 || token.size > DICTIONARY_MAX_TOKEN)
            abort();
    }
    dictionary_free(dictionary);
    close(file);
    return 0;
}
