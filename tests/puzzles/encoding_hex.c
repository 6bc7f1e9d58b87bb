/* A key and a number in hex digits, decoded by branches. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int nibble(int c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    if (c >= 'A' && c <= 'F')
        return c - 'A' + 10;
    return -1;
}

int main(void) {
    uint8_t bytes[12];
    for (size_t i = 0; i < sizeof bytes; i++) {
        int high = nibble(getchar()), low = nibble(getchar());
        if (high < 0 || low < 0)
            return 1;
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    uint32_t number;
    memcpy(&number, bytes + 8, sizeof number);
    if (memcmp(bytes,
               "\x7f"
               "ELF\x02\x01\xfe\x90",
               8) == 0 &&
        number == 0x1badb002)
        abort();
    return 0;
}
