/* A long run of rising numbers. */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned run = 0, last = 0;
    for (size_t at = 0; at + 2 <= size; at += 2) {
        unsigned value = (unsigned)data[at] << 8 | data[at + 1];
        run = value > last && value - last < 1000 ? run + 1 : 0;
        last = value;
        if (run == 300)
            abort();
    }
    return 0;
}
