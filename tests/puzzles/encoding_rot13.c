/* Text behind a rolling key, a substitution table and ROT13. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint8_t rot13(uint8_t c) {
    if (c >= 'a' && c <= 'z')
        return 'a' + (c - 'a' + 13) % 26;
    if (c >= 'A' && c <= 'Z')
        return 'A' + (c - 'A' + 13) % 26;
    return c;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t plain[12], box[256], key = 0x5a;
    if (size < 3 * sizeof plain)
        return 0;
    for (size_t i = 0; i < sizeof plain; i++) {
        plain[i] = (uint8_t)((data[i] ^ key) + i);
        key = (uint8_t)(key * 5 + data[i]);
    }
    if (memcmp(plain, "rolling key!", sizeof plain) != 0)
        return 0;
    for (unsigned i = 0; i < sizeof box; i++)
        box[i] = (uint8_t)(i * i * 2 + i * 167 + 13);
    for (size_t i = 0; i < sizeof plain; i++)
        if (box[data[12 + i]] != (uint8_t)"substitution"[i])
            return 0;
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = rot13(data[24 + i]);
    if (memcmp(plain, "Hello, World", sizeof plain) == 0)
        abort();
    return 0;
}
