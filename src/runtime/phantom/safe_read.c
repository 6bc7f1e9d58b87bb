#include "runtime/phantom/safe_read.h"

#include "abi/module.h"
#include "runtime/phantom/phantom.h"

#include <ucontext.h>

/* Nothing is mapped below this, so the most common failure, a null base, needs no signal. */
#define LOWEST_ADDRESS 0x10000U
#define ADDRESS_BITS 47
#define LONGEST_STRING (1U << 16)

enum {
    PEEK_REFUSED = 1,
    PEEK_SIGNALLED = 2
};

/* How the loads of the current slice have failed. */
static _Thread_local volatile unsigned failures __attribute__((tls_model("initial-exec")));

/* The only instructions that touch doubtful memory. A fault between the two labels resumes at the
 * second, which returns 0 in place of the load. */
uint64_t mirage_load_1(const void *address), mirage_load_2(const void *address);
uint64_t mirage_load_4(const void *address), mirage_load_8(const void *address);
extern const char mirage_loads_start[], mirage_loads_failed[];
__asm__(".pushsection .text\n"
        "mirage_loads_start:\n"
        "mirage_load_1: movzbl (%rdi), %eax; ret\n"
        "mirage_load_2: movzwl (%rdi), %eax; ret\n"
        "mirage_load_4: movl (%rdi), %eax; ret\n"
        "mirage_load_8: movq (%rdi), %rax; ret\n"
        "mirage_loads_failed: xorl %eax, %eax; ret\n"
        ".popsection");

bool mirage_peek_recover(void *context) {
    greg_t *counter = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (*counter < (greg_t)mirage_loads_start || *counter >= (greg_t)mirage_loads_failed)
        return false;
    *counter = (greg_t)mirage_loads_failed;
    failures |= PEEK_SIGNALLED;
    return true;
}

static bool plausible(const void *address) {
    return (uintptr_t)address >= LOWEST_ADDRESS && (uintptr_t)address >> ADDRESS_BITS == 0;
}

/* Whether the page of `address` can be read. Leaves the current slice's fate alone. */
static bool readable(const void *address) {
    if (!plausible(address))
        return false;
    unsigned before = failures;
    failures = 0;
    mirage_load_1(address);
    bool signalled = failures;
    failures = before;
    return !signalled;
}

static bool starts_page(const uint8_t *address) {
    return (uintptr_t)address % MIRAGE_PAGE == 0;
}

/* Byte by byte, and never through libc, whose functions a sanitizer intercepts. */
size_t mirage_peek(uint8_t *to, const void *from, size_t size, bool string) {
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

bool mirage_slice_survived(const MirageSite *site) {
    unsigned failed = failures;
    if (!failed)
        return true;
    failures = 0;
    if (failed & PEEK_SIGNALLED)
        mirage_phantom_fault(site);
    return false;
}

uint64_t __mirage_peek_load(const void *address, uint32_t size) {
    if (failures || !plausible(address)) {
        failures |= PEEK_REFUSED;
        return 0;
    }
    switch (size) {
    case 1:
        return mirage_load_1(address);
    case 2:
        return mirage_load_2(address);
    case 4:
        return mirage_load_4(address);
    default:
        return mirage_load_8(address);
    }
}

uint64_t __mirage_peek_strlen(const char *string) {
    uint64_t length = 0;
    while (__mirage_peek_load(string + length, 1))
        if (++length == LONGEST_STRING)
            failures |= PEEK_REFUSED;
    return failures ? 0 : length;
}
