/* Magic numbers of two to eight bytes, in both byte orders. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint64_t big_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size--)
        value = value << 8 | *bytes++;
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t wide;
    uint32_t word;
    int16_t half;
    if (size < 31)
        return 0;
    memcpy(&wide, data, sizeof wide);
    memcpy(&word, data + 8, sizeof word);
    memcpy(&half, data + 12, sizeof half);
    if (wide != 0x0123456789abcdefU || __builtin_bswap32(word) != 0xcafebabeU || half != -12345)
        return 0;
    if (big_endian(data + 14, 3) != 0xc0ffee || big_endian(data + 17, 8) != 0xfeedfacedeadbeefU)
        return 0;
    if (data[25] + data[27] * 256 + data[30] * 65536 == 0x7a1b2c)
        abort();
    return 0;
}
