/* A polynomial, a square, a product and a hash's finaliser. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t finalise(uint32_t h) {
    h = (h ^ h >> 16) * 0x85ebca6bU;
    h = (h ^ h >> 13) * 0xc2b2ae35U;
    return h ^ h >> 16;
}

int main(void) {
    struct {
        uint32_t x, side, seed;
        uint16_t p, q;
    } in;
    if (fread(&in, sizeof in, 1, stdin) != 1)
        return 1;
    if (in.x * in.x * in.x + 5 * in.x * in.x + 2 * in.x + 7 != 0x3baf8043)
        return 1;
    if ((uint64_t)in.side * in.side != 15241578750190521U || finalise(in.seed) != 0xabad1dea)
        return 1;
    if (in.p > 1 && in.q > 1 && (uint32_t)in.p * in.q == 1640809099)
        abort();
    return 0;
}
