/* A harness that reads past a block on "PEEK", which only AddressSanitizer notices. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile char sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= 4 && memcmp(data, "PEEK", 4) == 0) {
        char *volatile block = calloc(1, 10);
        sink = block[10];
        free(block);
    }
    return 0;
}
