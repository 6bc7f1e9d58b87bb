#include "runtime/variants/safe_read.h"

#include "abi/module.h"
#include "runtime/x86_64/cpu.h"
#include "runtime/x86_64/guarded_load.h"

/* Nothing is mapped below this, so the most common failure, a null base, needs no signal. */
#define LOWEST_ADDRESS 0x10000U
#define LONGEST_STRING (1U << 16)

/* How the loads of the current slice have failed. */
static _Thread_local volatile unsigned failures __attribute__((tls_model("initial-exec")));

bool mirage_safe_read_recover(void *context) {
    if (!mirage_guarded_load_recover(context))
        return false;
    failures |= SAFE_READ_SIGNALLED;
    return true;
}

static bool plausible(const void *address) {
    return (uintptr_t)address >= LOWEST_ADDRESS && (uintptr_t)address >> CPU_ADDRESS_BITS == 0;
}

/* Whether the page of `address` can be read. Leaves the current slice's fate alone. */
static bool readable(const void *address) {
    if (!plausible(address))
        return false;
    unsigned before = failures;
    failures = 0;
    mirage_guarded_load_1(address);
    bool signalled = failures;
    failures = before;
    return !signalled;
}

static bool starts_page(const uint8_t *address) {
    return (uintptr_t)address % MIRAGE_PAGE == 0;
}

/* Byte by byte, and never through libc, whose functions a sanitizer intercepts. */
size_t mirage_safe_read(uint8_t *to, const void *from, size_t size, bool string) {
    const volatile uint8_t *bytes = from;
    size_t count = 0;
    while (count < size) {
        const uint8_t *next = (const uint8_t *)from + count;
        if ((count == 0 || starts_page(next)) && !readable(next))
            break;
        to[count] = bytes[count];
        if (to[count++] == 0 && string)
            break;
    }
    return count;
}

unsigned mirage_safe_read_end_slice(void) {
    unsigned failed = failures;
    if (failed)
        failures = 0;
    return failed;
}

uint64_t __mirage_peek_load(const void *address, uint32_t size) {
    if (failures || !plausible(address)) {
        failures |= SAFE_READ_REFUSED;
        return 0;
    }
    switch (size) {
    case 1:
        return mirage_guarded_load_1(address);
    case 2:
        return mirage_guarded_load_2(address);
    case 4:
        return mirage_guarded_load_4(address);
    default:
        return mirage_guarded_load_8(address);
    }
}

uint64_t __mirage_peek_strlen(const char *string) {
    uint64_t length = 0;
    while (__mirage_peek_load(string + length, 1))
        if (++length == LONGEST_STRING)
            failures |= SAFE_READ_REFUSED;
    return failures ? 0 : length;
}
