/* A total length, and then type-length-value records of certain sizes in a certain order. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int state;

static void record(uint8_t type, const uint8_t *value, size_t length) {
    if (state == 0 && type == 0x10 && length == 6 && memcmp(value, "hello!", 6) == 0)
        state = 1;
    else if (state == 1 && type == 0x2b && length == 37 && value[36] == 0x99)
        state = 2;
    else if (state == 2 && type == 0x7e && length == 4 && memcmp(value, "\xde\xc0\xad\x0b", 4) == 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    state = 0;
    if (size < 2 || (size_t)(data[0] << 8 | data[1]) != size - 2)
        return 0;
    for (size_t at = 2; at + 3 <= size;) {
        size_t length = data[at + 1] | data[at + 2] << 8;
        if (length > size - at - 3)
            return 0;
        record(data[at], data + at + 3, length);
        at += 3 + length;
    }
    return 0;
}
