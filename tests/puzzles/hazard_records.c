/* No byte holds the number of records, of which a table takes some thousands. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile uint8_t colours[5000];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t count = 0;
    for (size_t at = 0; at + 7 <= size && memcmp(data + at, "colour", 6) == 0; at += 7)
        colours[count++] = data[at + 6];
    return 0;
}
