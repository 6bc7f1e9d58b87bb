/* Runs out of memory for all but one value of a byte that also decides a condition which cannot be
 * met, and so invites a sweep. The byte lies deep, where havoc seldom strikes first. */
#include <stdint.h>
#include <stdlib.h>

#define DEEP 3000

static volatile unsigned sink;
static char *volatile page;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= DEEP)
        return 0;
    sink = data[DEEP];
    if (sink * sink % 4 == 2)
        sink++;
    while (data[DEEP] != 'a' && (page = malloc(4096)))
        *page = 1;
    return 0;
}
