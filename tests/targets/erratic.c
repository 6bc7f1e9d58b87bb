/* Chance decides a wide switch and the length of many loops. Only "OK!" at the start crashes. */
#include <stdint.h>
#include <stdlib.h>
#include <x86intrin.h>

static volatile unsigned sink;

static unsigned chance(unsigned bound) {
    return (unsigned)((__rdtsc() * UINT64_C(0x9e3779b97f4a7c15)) >> 40) % bound;
}

#define TIMES_4(make, n) make(4 * (n)) make(4 * (n) + 1) make(4 * (n) + 2) make(4 * (n) + 3)
#define TIMES_16(make, n)                                                                          \
    TIMES_4(make, 4 * (n))                                                                         \
    TIMES_4(make, 4 * (n) + 1) TIMES_4(make, 4 * (n) + 2) TIMES_4(make, 4 * (n) + 3)
#define TIMES_64(make, n)                                                                          \
    TIMES_16(make, 4 * (n))                                                                        \
    TIMES_16(make, 4 * (n) + 1) TIMES_16(make, 4 * (n) + 2) TIMES_16(make, 4 * (n) + 3)
#define CASE(n)                                                                                    \
    case n:                                                                                        \
        sink += (n);                                                                               \
        break;
/* Long runs are rare, so that new buckets keep coming. */
#define LOOP(n)                                                                                    \
    for (unsigned i = 256 / (1 + chance(256)) + chance(3); i; i--)                                 \
        sink += (n);

static void loop_by_chance(void) {
    TIMES_64(LOOP, 0)
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    switch (chance(1 + chance(256))) {
        TIMES_64(CASE, 0) TIMES_64(CASE, 1) TIMES_64(CASE, 2) TIMES_64(CASE, 3) default : break;
    }
    loop_by_chance();
    if (size > 2 && data[0] == 'O' && data[1] == 'K' && data[2] == '!')
        abort();
    return 0;
}
