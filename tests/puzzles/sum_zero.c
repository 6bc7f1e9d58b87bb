/* A record whose bytes, its check byte among them, must add up to zero, as in Intel HEX. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    uint32_t words[6];
    if (size <= sizeof words || sum != 0)
        return 0;
    memcpy(words, data, sizeof words);
    if (words[0] == 0x3a102030 && words[2] == 0xfacefeed && words[3] == 0x01020304 &&
        words[5] == 0x76543210)
        abort();
    return 0;
}
