/* A block has the size that a field gives, and a few sizes are too small for its header. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t field;
    if (size < 16)
        return 0;
    memcpy(&field, data + 2, sizeof field);
    volatile uint8_t *block = malloc((field + 77777) % 999983 + 1);
    block[1] = 1;
    free((void *)block);
    return 0;
}
