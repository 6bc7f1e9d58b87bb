/* A count drives a write pointer, and its greatest value is one too many. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile uint16_t samples[30000];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t count;
    if (size < 16)
        return 0;
    memcpy(&count, data + 7, sizeof count);
    count = (count ^ 0x61616165) % 30002;
    volatile uint16_t *next = samples;
    for (uint32_t i = 0; i < count; i++)
        *next++ = 1;
    return 0;
}
