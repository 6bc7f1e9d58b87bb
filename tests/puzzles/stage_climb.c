/* An exact count of records, which no byte holds. */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    volatile unsigned records = 0;
    for (size_t at = 0; at + 2 <= size; at++)
        if (data[at] == 'R' && data[at + 1] == ';')
            records++;
    if (records == 777)
        abort();
    return 0;
}
