/* Chunks that each end in a table-driven CRC-32, with conditions inside. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint32_t crc32_of(const uint8_t *bytes, size_t size) {
    static uint32_t table[256];
    for (uint32_t n = table[255] ? 256 : 0; n < 256; n++) {
        uint32_t c = n;
        for (int bit = 0; bit < 8; bit++)
            c = c & 1 ? 0xedb88320 ^ (c >> 1) : c >> 1;
        table[n] = c;
    }
    uint32_t crc = ~0U;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 0xff] ^ (crc >> 8);
    return ~crc;
}

static uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 24 || crc32_of(data, size - 4) != big_endian(data + size - 4))
        return 0;
    if (memcmp(data, "HEAD", 4) == 0 && big_endian(data + 4) == 0x0badf00d)
        if (data[9] == 'x' && big_endian(data + 12) * 7 + 3 == 0x12345679)
            abort();
    return 0;
}
