/* Keywords compared by hand: up to the first difference, and in constant time. */
#include <stdint.h>
#include <stdlib.h>

__attribute__((noinline)) static size_t skip(const uint8_t *text, size_t size, const char *word) {
    size_t i = 0;
    for (; word[i]; i++)
        if (i == size || text[i] != (uint8_t)word[i])
            return 0;
    return i;
}

__attribute__((noinline)) static int differs(const uint8_t *a, const char *b, size_t size) {
    uint8_t difference = 0;
    for (size_t i = 0; i < size; i++)
        difference |= a[i] ^ (uint8_t)b[i];
    return difference;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t first = skip(data, size, "-----BEGIN CERTIFICATE-----");
    size_t second = first ? skip(data + first, size - first, "Proc-Type:") : 0;
    if (second && size - first - second >= 16 &&
        !differs(data + first + second, "correct horse 42", 16))
        abort();
    return 0;
}
