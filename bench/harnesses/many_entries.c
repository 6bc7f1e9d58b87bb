/* Gives tens of thousands of entries within seconds: a hash of the input chooses one of 4,096
 * cases, and how often it runs. */
#include <stddef.h>
#include <stdint.h>

#define LEAST_SIZE 1024U

#define CASE(n)                                                                                    \
    case n:                                                                                        \
        __asm__ volatile("" : : "i"(n));                                                           \
        break;
#define CASES_4(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3)
#define CASES_16(n) CASES_4(n) CASES_4((n) + 4) CASES_4((n) + 8) CASES_4((n) + 12)
#define GROUP(name)                                                                                \
    static void name(unsigned choice) {                                                            \
        switch (choice) { CASES_16(0) CASES_16(16) CASES_16(32) CASES_16(48) }                     \
    }
#define EACH_4(X, name) X(name##0) X(name##1) X(name##2) X(name##3)
#define EACH_16(X, name) EACH_4(X, name##0) EACH_4(X, name##1) EACH_4(X, name##2) EACH_4(X, name##3)
#define EACH_GROUP(X) EACH_16(X, a) EACH_16(X, b) EACH_16(X, c) EACH_16(X, d)
#define LISTED(name) name,

EACH_GROUP(GROUP)

static void (*const groups[])(unsigned) = {EACH_GROUP(LISTED)};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < LEAST_SIZE)
        return 0;
    unsigned sum = 0;
    for (size_t i = 0; i < size; i += 16)
        sum = sum * 31 + data[i];
    for (unsigned left = (1U << (sum >> 12) % 8) + (sum >> 15 & 1); left; left--)
        groups[sum % 64](sum / 64 % 64);
    return 0;
}
