/* Every input with the header crashes, so no entry has it. A hash of the rest decides where. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;

#define FAULT(n)                                                                                   \
    static void fault##n(void) {                                                                   \
        *nowhere = n;                                                                              \
    }
FAULT(0)
FAULT(1)
FAULT(2)
FAULT(3)
FAULT(4)
FAULT(5)

static void last_fault(void) {
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const faults[])(void) = {fault0, fault1, fault2, fault3, fault4, fault5};
    if (size < 64 || memcmp(data, "\x89HEADER\x01", 8) != 0)
        return 0;
    uint32_t hash = 0;
    for (size_t i = 8; i < size; i++)
        hash = ((hash ^ data[i]) * 0x9e3779b1) >> 3;
    __asm__ volatile("" : "+r"(hash));
    (hash % 97 == 96 ? last_fault : faults[hash % 6])();
    return 0;
}
