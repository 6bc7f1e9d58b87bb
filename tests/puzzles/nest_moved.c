/* The inner conditions' bytes lie at another offset in the inputs that reach them than in those
 * that do not, and one condition is on the length alone. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) void record(const uint8_t *body, uint32_t magic, size_t size) {
    if (magic != 0x51c0ffee)
        return;
    uint32_t key = 0;
    memcpy(&key, body, sizeof key);
    if (key == 0x7badcafe)
        if (memcmp(body + 4, "sesame", 6) == 0)
            if (size == 91)
                abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 64)
        return 0;
    uint32_t magic = 0;
    memcpy(&magic, data, sizeof magic);
    static volatile size_t offset;
    offset = magic == 0x51c0ffee ? 40 : 8;
    record(data + offset, magic, size);
    return 0;
}
