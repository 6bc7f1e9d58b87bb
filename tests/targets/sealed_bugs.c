/* Behind a checksum: an overflow that only a sanitizer sees and that brings no new coverage, or
 * with -DHANG an endless loop. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t words[2];
    uint32_t sum = 0;
    if (size != 64)
        return 0;
    memcpy(words, data, sizeof words);
    for (size_t i = sizeof sum; i < size; i++)
        sum = sum * 31 + data[i];
    if (sum != words[0])
        return 0;
#ifdef HANG
    while (words[1] == 0x0badf00d)
        block = NULL;
#else
    block = malloc(200);
    block[data[5]] = 1;
    free(block);
#endif
    return 0;
}
