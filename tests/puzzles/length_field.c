/* Two length fields that must agree with the real length, which must be large. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t total;
    if (size < 10 || memcmp(data, "RIFF", 4) != 0)
        return 0;
    memcpy(&total, data + 4, sizeof total);
    if (total != size - 8 || (size_t)(data[8] << 8 | data[9]) * 4 + 10 != size)
        return 0;
    if (total > 600 && data[size - 1] == 0xa5)
        abort();
    return 0;
}
