/* Crashes only behind a checksum that is wrong, which no real run can get past. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static uint32_t sum_of(const uint8_t *bytes, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + bytes[i];
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static volatile uint32_t stored, computed;
    uint32_t field = 0;
    if (size < 16)
        return 0;
    memcpy(&field, data, sizeof field);
    stored = field;
    computed = sum_of(data + 4, size - 4);
    if (stored == computed && stored - computed > 0)
        abort();
    return 0;
}
