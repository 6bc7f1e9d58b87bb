/* A session in a global. Each of its phases wants its own message, and any other ends it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static unsigned phase;

__attribute__((noinline)) static int receive(uint8_t type, uint32_t token) {
    if (type != phase * 7 % 5 || token != (phase + 1) * 0x9e3779b1U)
        return 0;
    phase = (phase * 5 + 3) % 64;
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const when_in[64])(void) = {[25] = abort};
    phase = 0;
    for (size_t at = 0; at + 5 <= size; at += 5) {
        uint32_t token;
        memcpy(&token, data + at + 1, sizeof token);
        if (!receive(data[at], token))
            break;
        if (when_in[phase])
            when_in[phase]();
    }
    return 0;
}
