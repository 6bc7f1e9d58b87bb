#include "runtime/snapshot/mappings.h"

#include "runtime/base/reserve.h"
#include "runtime/base/system.h"
#include "runtime/snapshot/pages.h"

#include <sys/mman.h>

#define MAX_RANGES 4096U

/* Cover all that the run has mapped, and nothing that is older. They may overlap, or have holes. */
typedef struct Mappings {
    size_t count;
    Range ranges[MAX_RANGES];
} Mappings;

static Mappings *added;

void mirage_mappings_start(void) {
    added = mirage_reserve(sizeof *added);
}

static Range range_of(long start, long size) {
    return (Range){(uintptr_t)start, (uintptr_t)start + page_ceiling((uintptr_t)size)};
}

static void remember(SystemCall *call, Range range) {
    if (added->count == MAX_RANGES || mirage_pages_existed(range))
        call->lasting = true;
    else
        added->ranges[added->count++] = range;
}

static void forget(SystemCall *call, Range gone) {
    call->lasting |= mirage_pages_existed(gone);
    for (size_t i = added->count; i-- > 0;)
        if (gone.start <= added->ranges[i].start && added->ranges[i].end <= gone.end)
            added->ranges[i] = added->ranges[--added->count];
}

long mirage_mappings_on_mmap(SystemCall *call) {
    long address = mirage_syscall_forward(call);
    if (address >= 0)
        remember(call, range_of(address, call->arguments[1]));
    return address;
}

long mirage_mappings_on_munmap(SystemCall *call) {
    long result = mirage_syscall_forward(call);
    if (result == 0)
        forget(call, range_of(call->arguments[0], call->arguments[1]));
    return result;
}

long mirage_mappings_on_mremap(SystemCall *call) {
    long address = mirage_syscall_forward(call);
    if (address < 0)
        return address;
    Range old = range_of(call->arguments[0], call->arguments[1]);
    if (call->arguments[3] & MREMAP_DONTUNMAP)
        call->lasting |= mirage_pages_existed(old);
    else
        forget(call, old);
    remember(call, range_of(address, call->arguments[2]));
    return address;
}

long mirage_mappings_on_change(SystemCall *call) {
    call->lasting = mirage_pages_existed(range_of(call->arguments[0], call->arguments[1]));
    return mirage_syscall_forward(call);
}

long mirage_mappings_on_brk(SystemCall *call) {
    return (long)mirage_pages_move_break((uintptr_t)call->arguments[0]);
}

void mirage_mappings_restore(void) {
    while (added->count) {
        Range range = added->ranges[--added->count];
        SYSCALL(SYS_munmap, range.start, range.end - range.start);
    }
}
