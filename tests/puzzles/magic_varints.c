/* Numbers in LEB128, read a byte at a time. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t read_varint(void) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        int byte = getchar();
        if (byte == EOF)
            exit(1);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            break;
    }
    return value;
}

int main(void) {
    if (read_varint() != 624485)
        return 1;
    uint64_t zigzag = read_varint();
    if ((int64_t)((zigzag >> 1) ^ -(zigzag & 1)) == -123456789)
        abort();
    return 0;
}
