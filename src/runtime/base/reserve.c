#include "runtime/base/reserve.h"

#include "runtime/base/die.h"

#include <sys/mman.h>

#define MAX_RANGES 64U

static Range ranges[MAX_RANGES];
static size_t range_count;

void *mirage_reserve(size_t size) {
    size = page_ceiling(size);
    /* The page below stays out of bounds, and stops an overrun of a neighbouring mapping. */
    long guard = SYSCALL(SYS_mmap, NULL, size + MIRAGE_PAGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard < 0 || range_count == MAX_RANGES)
        mirage_die("cannot reserve address space: lift any limit set by `ulimit -v`");
    SYSCALL(SYS_mprotect, guard, MIRAGE_PAGE, PROT_NONE);
    uintptr_t start = (uintptr_t)guard + MIRAGE_PAGE;
    ranges[range_count++] = (Range){start, start + size};
    return address_pointer(start);
}

const Range *mirage_reserve_ranges(size_t *count) {
    *count = range_count;
    return ranges;
}
