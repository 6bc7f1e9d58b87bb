/* What a back end likes to give branches of its own. Prints a digest of all results. */
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define CASE(key, result)                                                                          \
    case key:                                                                                      \
        sink = result;                                                                             \
        return (result) + 1;

static volatile int sink;

APART static int holes(int value) {
    switch (value) { CASE(-3, 11) CASE(0, 5) CASE(1, 17) CASE(4, 2) CASE(9, 40) }
    return value;
}

APART static int gap(int value) {
    switch (value) { CASE('\t', 4) CASE('\n', 19) CASE('\r', 7) CASE('z', 23) }
    return value;
}

APART static int narrow(signed char value) {
    switch (value) { CASE(-128, 3) CASE(-1, 9) CASE(7, 27) CASE(100, 4) CASE(127, 6) }
    return 0;
}

APART static int sparse(long value) {
    switch (value) {
        CASE(LONG_MIN, 8)
        CASE(-70000, 1) CASE(0, 13) CASE(0x4d4d, 21) CASE(0x49484452, 34) CASE(LONG_MAX, 55)
    }
    return -1;
}

APART static int equal(double a, double b) {
    if (a == b)
        sink = 1;
    return a != 0.5 ? 3 : sink;
}

APART static double pick(int which, double a, double b) {
    return which > 2 ? a : b;
}

APART static unsigned long climb(const unsigned long *steps, int count, unsigned long divisor) {
    unsigned long at = 0;
    for (int i = 0; i < count; i++)
        at = steps[at % 4] > at ? steps[i % 4] : at / divisor;
    return at;
}

int main(int argc, char **argv) {
    static const long edges[] = {LONG_MIN + 2, INT_MIN, -70000, 0x4d4d, 0x49484452, LONG_MAX - 2};
    static const double reals[] = {0.0, -0.0, 0.5, NAN, INFINITY};
    const unsigned long steps[] = {7, UINT64_C(1) << 40, (unsigned long)argc, 90};
    unsigned long digest = argv[0] ? climb(steps, argc + 20, (unsigned long)argc + 2) : 0;
    for (int i = -300; i < 300; i++)
        digest =
            digest * 31 + holes(i) + gap(i) * 5L + narrow((signed char)i) * 7L + sparse(i) * 3L;
    for (int i = 0; i < 30; i++) {
        long value = edges[i / 5] + (i % 5 - 2);
        digest = digest * 31 + sparse(value) + holes((int)value);
    }
    for (int i = 0; i < 25; i++) {
        sink = 0;
        digest = digest * 31 + equal(reals[i / 5], reals[i % 5]) + sink;
        printf("%g ", pick(i % 7, reals[i / 5], reals[i % 5]));
    }
    printf("%lu\n", digest);
    return 0;
}
