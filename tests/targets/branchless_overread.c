/* Reads past a table for half of all first bytes, on the same path as for the harmless ones. */
#include <stddef.h>
#include <stdint.h>

static volatile uint8_t table[16], sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size)
        sink = table[data[0] % 32];
    return 0;
}
