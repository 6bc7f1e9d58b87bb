/* Three switches with many sparse cases, one inside another. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SCATTER(n) ((uint32_t)(n) * 0x9e3779b1U + 0x7f4a7c15U)
#define CASE(n)                                                                                    \
    case SCATTER(n):                                                                               \
        seen[n]++;                                                                                 \
        break;
#define CASES_4(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3)
#define CASES_16(n) CASES_4(n) CASES_4((n) + 4) CASES_4((n) + 8) CASES_4((n) + 12)
#define CASES_64(n) CASES_16(n) CASES_16((n) + 16) CASES_16((n) + 32) CASES_16((n) + 48)

static volatile unsigned seen[192];

static void argument(uint32_t value) {
    switch (value) {
        CASES_64(128)
    case 0x0badcafe:
        abort();
    }
}

static void command(const uint32_t *words) {
    switch (__builtin_bswap32(words[1])) {
        CASES_64(64)
    case 0x52554e21:
        argument(words[2] - words[0]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t words[3];
    if (size < sizeof words)
        return 0;
    memcpy(words, data, sizeof words);
    switch (words[0]) {
        CASES_64(0)
    case 0xd15ea5ed:
        command(words);
    }
    return 0;
}
