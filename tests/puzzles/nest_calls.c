/* Each kind of record sets a flag, and another function wants them all. No byte has their labels.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static unsigned flags;
static volatile int last;

__attribute__((noinline)) static void read_record(const uint8_t *record) {
    uint32_t field[2];
    memcpy(field, record, sizeof field);
    switch (field[0]) {
    case 0x1001aa:
        flags |= 1;
        break;
    case 0x2002bb:
        last = 1;
        flags |= 2;
        break;
    case 0x3003cc:
        last = 2;
        if (field[1] == 0xfeed)
            flags |= 4;
        break;
    case 0x4004dd:
        last = 3;
        flags |= 8;
        break;
    case 0x5005ee:
        last = 4;
        if (field[1] == 0xbeef1)
            flags |= 16;
        break;
    case 0x6006ff:
        last = 5;
        flags |= 32;
        break;
    default:
        break;
    }
}

__attribute__((noinline)) static void finish(void) {
    if (flags == 63)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 64)
        return 0;
    flags = 0;
    for (size_t at = 0; at < 64; at += 8)
        read_record(data + at);
    finish();
    return 0;
}
