#include "runtime/snapshot/pagemap.h"

#include "runtime/base/system.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#define CHUNK 512U

#define ENTRY_PRESENT (UINT64_C(1) << 63)
#define ENTRY_SWAPPED (UINT64_C(1) << 62)
#define ENTRY_FILE (UINT64_C(1) << 61)
#define ENTRY_EXCLUSIVE (UINT64_C(1) << 56)

/* PAGEMAP_SCAN, from Linux 6.7, which is newer than the oldest headers that must serve. */
typedef struct ScanRequest {
    uint64_t size, flags, start, end, walk_end, results, result_capacity, max_pages;
    uint64_t inverted, all_of, any_of, returned;
} ScanRequest;

typedef struct ScanResult {
    uint64_t start, end, categories;
} ScanResult;

#define SCAN_COMMAND _IOWR('f', 16, ScanRequest)
#define SCAN_PRESENT_OR_SWAPPED (1U << 3 | 1U << 4)

bool mirage_pagemap_open(void) {
    return mirage_open_as(MIRAGE_FD_PAGEMAP, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

/* Passes over pages that were never touched, if the kernel can tell where they end. */
static uintptr_t skip_hole(Range range) {
    ScanResult found = {0};
    ScanRequest request = {.size = sizeof request,
                           .start = range.start,
                           .end = range.end,
                           .results = (uintptr_t)&found,
                           .result_capacity = 1,
                           .max_pages = 1,
                           .any_of = SCAN_PRESENT_OR_SWAPPED};
    long count = SYSCALL(SYS_ioctl, MIRAGE_FD_PAGEMAP, SCAN_COMMAND, &request);
    return count < 0 ? range.start : count ? found.start : range.end;
}

bool mirage_pagemap_survey(Range range, PageVisitor *visit, const void *context) {
    uint64_t entries[CHUNK] = {0};
    while (range.start < range.end) {
        if (range.end - range.start > CHUNK * MIRAGE_PAGE)
            range.start = skip_hole(range);
        size_t left = (range.end - range.start) / MIRAGE_PAGE, count = left < CHUNK ? left : CHUNK;
        if (SYSCALL(SYS_pread64, MIRAGE_FD_PAGEMAP, entries, count * sizeof *entries,
                    range.start / MIRAGE_PAGE * sizeof *entries) != (long)(count * sizeof *entries))
            return false;
        for (size_t i = 0; i < count; i++, range.start += MIRAGE_PAGE)
            if (entries[i] & (ENTRY_PRESENT | ENTRY_SWAPPED) && !(entries[i] & ENTRY_FILE))
                visit(range.start, entries[i] & (ENTRY_EXCLUSIVE | ENTRY_SWAPPED), context);
    }
    return true;
}
