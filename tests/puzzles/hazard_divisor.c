/* A divisor that is zero for one value of a wide field. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile uint32_t rate;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t field;
    if (size < 16)
        return 0;
    memcpy(&field, data + 3, sizeof field);
    rate = 1000000 / (field * 7 - 0x12345679);
    return 0;
}
