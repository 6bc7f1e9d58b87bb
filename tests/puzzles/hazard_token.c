/* A name of any length is printed into a large buffer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static char message[60000];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *name = calloc(size + 1, 1);
    for (size_t i = 0; i < size && data[i] >= 'a'; i++)
        name[i] = (char)data[i];
    int length = sprintf(message, "unknown name %s.", name);
    free(name);
    return length < 0;
}
