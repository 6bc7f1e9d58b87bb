/* Conditions that share their fields, so that solving one alone breaks another. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct {
        uint32_t a, b, n;
        int16_t x, y;
    } in;
    if (size < sizeof in)
        return 0;
    memcpy(&in, data, sizeof in);
    if (in.a + in.b != 0xdcadde1e || (in.a ^ in.b) != 0xdb521e1c)
        return 0;
    if (3 * in.x + 5 * in.y != 89115 || 7 * in.x - 2 * in.y != 218554)
        return 0;
    if (in.n > 1000000 && in.n < 2000000 && in.n % 1009 == 5 && in.n % 97 == 41)
        abort();
    return 0;
}
