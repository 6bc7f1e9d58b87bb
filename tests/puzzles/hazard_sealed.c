/* An index that is one too large for a single value of its field, behind a checksum. */
#include <stdint.h>
#include <string.h>

static volatile uint8_t table[1000002];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t field, stored, sum = 1;
    if (size < 16)
        return 0;
    for (size_t i = 4; i < size; i++)
        sum = sum * 31 + data[i];
    memcpy(&stored, data, sizeof stored);
    if (sum != stored)
        return 0;
    memcpy(&field, data + 9, sizeof field);
    table[(field ^ 0x61616161) % 1000003] = 1;
    return 0;
}
