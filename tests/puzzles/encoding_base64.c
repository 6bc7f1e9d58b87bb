/* Credentials in base64, decoded through a table. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int8_t values[256];
    memset(values, -1, sizeof values);
    for (int8_t i = 0; i < 64; i++)
        values[(uint8_t)alphabet[i]] = i;

    char plain[64];
    size_t length = 0;
    uint32_t pending = 0;
    for (size_t i = 0, bits = 0; i < size && values[data[i]] >= 0 && length < sizeof plain; i++) {
        pending = pending << 6 | (uint32_t)values[data[i]];
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            plain[length++] = (char)(pending >> bits);
        }
    }
    if (length >= 18 && memcmp(plain, "aladdin:opensesame", 18) == 0)
        abort();
    return 0;
}
