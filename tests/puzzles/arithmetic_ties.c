/* Many conditions that tie a few bytes together, so that a late one needs most of them changed. */
#include <stdint.h>
#include <stdlib.h>

#define SIZE 16
#define SECRET(i) ((uint8_t)(((i) + 3) * ((i) + 11) * 37))
#define LEFT(n) ((n) * 5 % SIZE)
#define RIGHT(n) ((LEFT(n) + 1 + (n) / 7 % (SIZE - 1)) % SIZE)
#define MIX(n, a, b) ((n) % 3 == 0 ? (a) ^ (b) : (n) % 3 == 1 ? (a) & (b) : (a) | (b))
#define EXCESS(n)                                                                                  \
    (MIX(n, data[LEFT(n)], data[RIGHT(n)]) - MIX(n, SECRET(LEFT(n)), SECRET(RIGHT(n))))
#define TIE(n)                                                                                     \
    if (((n) / 3 % 2 ? EXCESS(n) : -EXCESS(n)) > (n) % 11)                                         \
        return 0;
#define TIES_4(n) TIE(n) TIE((n) + 1) TIE((n) + 2) TIE((n) + 3)
#define TIES_16(n) TIES_4(n) TIES_4((n) + 4) TIES_4((n) + 8) TIES_4((n) + 12)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < SIZE)
        return 0;
    TIES_16(0) TIES_16(16) TIES_16(32) TIES_16(48) TIES_16(64) TIES_16(80) abort();
}
