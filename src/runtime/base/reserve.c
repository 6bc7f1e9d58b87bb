#include "runtime/base/reserve.h"

#include "runtime/base/die.h"

#include <sys/mman.h>

#define MAX_RANGES 64U

static Range ranges[MAX_RANGES];
static size_t range_count;

static uintptr_t map(uintptr_t place, size_t size, int access) {
    /* The page below stays out of bounds, and stops an overrun of a neighbouring mapping. */
    long guard = SYSCALL(SYS_mmap, place, size + MIRAGE_PAGE, access,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard < 0 || range_count == MAX_RANGES)
        mirage_die("cannot reserve address space: lift any limit set by `ulimit -v`");
    SYSCALL(SYS_mprotect, guard, MIRAGE_PAGE, PROT_NONE);
    uintptr_t start = (uintptr_t)guard + MIRAGE_PAGE;
    ranges[range_count++] = (Range){start, start + size};
    return start;
}

void *mirage_reserve(size_t size) {
    return address_pointer(map(0, page_ceiling(size), PROT_READ | PROT_WRITE));
}

void *mirage_reserve_at(uintptr_t place, size_t size, bool accessible) {
    uintptr_t start =
        map(place - MIRAGE_PAGE, size, accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
    SYSCALL(SYS_madvise, start, size, MADV_DONTDUMP);
    SYSCALL(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    return address_pointer(start);
}

const Range *mirage_reserve_ranges(size_t *count) {
    *count = range_count;
    return ranges;
}
