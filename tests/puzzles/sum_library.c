/* A sum that uninstrumented code computes, as zlib's is, so that it has no label. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline, disable_sanitizer_instrumentation)) static uint32_t
library_sum(const uint8_t *bytes, size_t size) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t words[4];
    if (size < sizeof words)
        return 0;
    memcpy(words, data, sizeof words);
    if (words[0] != library_sum(data + 4, size - 4))
        return 0;
    if (words[1] == 0xc001d00d && words[2] == 0x5eed5eed && words[3] == 0x0ddba11)
        abort();
    return 0;
}
