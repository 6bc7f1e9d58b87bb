/* Single bytes, far apart, that each go through a hash. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 3) * 0x9e3779b1;
    return (value ^ value >> 15) * 0x85ebca6b;
}

#define STEP(n)                                                                                    \
    if (scramble(data[(n) * 127] + (n)) != scramble(((n) * 73 + 41) % 256 + (n)))                  \
        return 0;                                                                                  \
    steps = (n)
#define FOUR_STEPS(n)                                                                              \
    STEP(n);                                                                                       \
    STEP((n) + 1);                                                                                 \
    STEP((n) + 2);                                                                                 \
    STEP((n) + 3)

static volatile int steps;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 4096)
        return 0;
    FOUR_STEPS(0);
    FOUR_STEPS(4);
    FOUR_STEPS(8);
    FOUR_STEPS(12);
    FOUR_STEPS(16);
    FOUR_STEPS(20);
    abort();
}
