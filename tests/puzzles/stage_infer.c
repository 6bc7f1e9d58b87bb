/* A number that uninstrumented code scrambles, and a word that it decodes. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline, disable_sanitizer_instrumentation)) static uint32_t
library_number(const uint8_t *bytes) {
    return (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24) * 40503U + 977;
}

__attribute__((noinline, disable_sanitizer_instrumentation)) static void
library_decode(char *to, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        to[i] = (char)(from[i] * 5 + i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char word[6];
    if (size < 32 || library_number(data + 9) != 0x600dbeef)
        return 0;
    library_decode(word, data + 20, sizeof word);
    if (memcmp(word, "phrase", sizeof word) == 0)
        abort();
    return 0;
}
