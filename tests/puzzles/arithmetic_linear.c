/* Fields that are scaled, shifted, divided and summed before they are compared. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct {
        uint64_t key;
        uint32_t a, b;
        int32_t c;
        uint8_t hours, minutes, seconds, digits[9];
    } in;
    if (size < sizeof in)
        return 0;
    memcpy(&in, data, sizeof in);
    if (in.key * 6364136223846793005U + 1442695040888963407U != 0x1122334455667788U)
        return 0;
    uint32_t mixed = (in.a ^ 0x5bd1e995) * 24 - in.b;
    if (in.b / 1000 != 777777 || (mixed << 7 | mixed >> 25) != 0x600dcafe)
        return 0;
    if (in.c / 37 != -100003 || in.c % 37 != -11)
        return 0;
    if (in.minutes > 59 || in.seconds > 59 ||
        in.hours * 3600 + in.minutes * 60 + in.seconds != 86399)
        return 0;
    unsigned sum = 0;
    for (unsigned i = 0; i < sizeof in.digits; i++)
        sum += in.digits[i];
    if (sum == 2222)
        abort();
    return 0;
}
