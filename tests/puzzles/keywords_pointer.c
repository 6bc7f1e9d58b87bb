/* A function of libc that compares, called through a pointer. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int (*volatile compare)(const void *, const void *, size_t) = memcmp;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= 16 && compare(data + 3, "by a pointer", 12) == 0)
        abort();
    return 0;
}
