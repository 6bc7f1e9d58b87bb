/* An IPv4 header, whose sum is right when a function of all its words returns 0. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static uint16_t complement_sum(const uint8_t *bytes, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i + 1 < size; i += 2)
        sum += bytes[i] << 8 | bytes[i + 1];
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return ~sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 20 || complement_sum(data, 20) != 0)
        return 0;
    if (data[0] == 0x45 && data[9] == 17 && memcmp(data + 12, "\xc0\x00\x02\x01", 4) == 0 &&
        memcmp(data + 16, "\xc6\x33\x64\x07", 4) == 0)
        abort();
    return 0;
}
