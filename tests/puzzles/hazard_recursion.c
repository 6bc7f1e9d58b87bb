/* Each level of a nest takes a whole word, and the stack holds tens of thousands of them. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile size_t sink;

__attribute__((noinline)) static size_t parse(const uint8_t *data, size_t size) {
    volatile char name[200];
    name[size % sizeof name] = 0;
    if (size < 7 || memcmp(data, "<group>", 7) != 0)
        return 0;
    sink = parse(data + 7, size - 7);
    return sink + (size_t)name[size % sizeof name];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, size);
    return 0;
}
