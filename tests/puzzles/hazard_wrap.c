/* A table has a byte for each kilobyte of some blocks. Their size wraps to little for few counts.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t count;
    if (size < 16)
        return 0;
    memcpy(&count, data + 5, sizeof count);
    count ^= 0x61616100;
    if (count < 8)
        return 0;
    volatile uint8_t *table = malloc(count * 5003 / 1024 + 1);
    table[8] = 1;
    free((void *)table);
    return 0;
}
