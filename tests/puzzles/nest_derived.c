/* Four fields of a header follow from its first, which another function wants to have one value. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile int passed;

__attribute__((noinline)) static int is_sound(const uint32_t *field) {
    if (field[1] != ~field[0])
        return 0;
    passed = 1;
    if (field[2] != field[0] * 7 + 1)
        return 0;
    passed = 2;
    if (field[3] != (field[2] ^ field[1]))
        return 0;
    passed = 3;
    return field[4] == field[3] + field[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t field[5];
    if (size < sizeof field)
        return 0;
    memcpy(field, data, sizeof field);
    if (is_sound(field) && field[0] == 0x51f15e5d)
        abort();
    return 0;
}
