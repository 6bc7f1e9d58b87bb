/* An Adler-32 inside a plain sum of one byte, read from standard input. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t adler32_of(const uint8_t *bytes, size_t size) {
    uint32_t low = 1, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + bytes[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

int main(void) {
    uint8_t packet[256];
    size_t size = fread(packet, 1, sizeof packet, stdin);
    if (size < 32)
        return 1;
    uint8_t sum = 0;
    for (size_t i = 1; i < size; i++)
        sum += packet[i];
    if (sum != packet[0])
        return 2;
    uint32_t stored = 0;
    memcpy(&stored, packet + 1, sizeof stored);
    if (adler32_of(packet + 5, size - 5) != stored)
        return 3;
    uint64_t command = 0;
    memcpy(&command, packet + 8, sizeof command);
    if (command == 0x1122334455667788 && packet[20] == 0xc3)
        if (memcmp(packet + 22, "launch", 6) == 0)
            abort();
    return 0;
}
