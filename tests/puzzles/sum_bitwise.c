/* A CRC-16 inside a CRC-32, each behind a length and computed bit by bit, so mostly by branches. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static uint32_t crc_of(const uint8_t *bytes, size_t size,
                                                 uint32_t polynomial) {
    uint32_t crc = polynomial >> 16 ? UINT32_MAX : UINT16_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ polynomial : crc >> 1;
    }
    return crc;
}

static uint32_t number(const uint8_t *bytes, size_t width) {
    uint32_t value = 0;
    memcpy(&value, bytes, width);
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t outer = size < 8 ? 0 : number(data, 2);
    if (outer < 12 || outer + 6 > size ||
        crc_of(data + 2, outer, 0xedb88320) != number(data + 2 + outer, 4))
        return 0;
    size_t inner = data[2];
    if (inner < 6 || inner + 3 > outer ||
        crc_of(data + 3, inner, 0xa001) != number(data + 3 + inner, 2))
        return 0;
    if (number(data + 3, 4) == 0xabad1dea && data[7] == '!')
        abort();
    return 0;
}
