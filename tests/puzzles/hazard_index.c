/* An index that is one too large for a single value of its field. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile uint8_t table[1000002];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t field;
    if (size < 16)
        return 0;
    memcpy(&field, data + 9, sizeof field);
    table[(field ^ 0x61616161) % 1000003] = 1;
    return 0;
}
