/* Counts that depend on one another, so that no single step keeps the earlier conditions. */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned heads = 0, rows = 0, cells = 0;
    for (size_t i = 0; i < size; i++) {
        heads += data[i] == 'H';
        rows += data[i] == 'R';
        cells += data[i] == 'C';
    }
    if (rows == 2 * heads + 5 && cells == rows + 3 * heads && heads == 37)
        abort();
    return 0;
}
