#include "runtime/snapshot/mappings.h"

#include "runtime/base/reserve.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/system.h"
#include "runtime/snapshot/asan_shadow.h"
#include "runtime/snapshot/pagemap.h"
#include "runtime/snapshot/pages.h"

#include <sys/mman.h>

#define MAX_RANGES 4096U

/* Cover all that the run has mapped, and nothing that is older. They may overlap, or have holes. */
typedef struct Mappings {
    size_t count;
    Range ranges[MAX_RANGES];
    /* What the run has mapped over space that was reserved before it, as allocators do. */
    size_t filled_count;
    Range filled[MAX_RANGES];
    /* Older memory that the run has unmapped, and that is only protected. */
    size_t hidden_count;
    Range hidden[MAX_RANGES];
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

static void note_page(uintptr_t page, bool owned, const void *any) {
    (void)page, (void)owned;
    *(bool *)any = true;
}

static bool is_empty_reserve(Range range) {
    const Mapping *mapping = mirage_pages_mapping(range);
    bool has_pages = false;
    return mapping && !mapping->readable && !mapping->writable && !mapping->shared &&
           mirage_pagemap_survey(range, note_page, &has_pages) && !has_pages;
}

long mirage_mappings_on_mmap(SystemCall *call) {
    Range range = range_of(call->arguments[0], call->arguments[1]);
    bool is_fixed = call->arguments[3] & MAP_FIXED && range.start == page_floor(range.start);
    if (is_fixed && call->arguments[3] & MAP_ANONYMOUS && mirage_asan_shadow_holds(range)) {
        mirage_asan_shadow_clear(range);
        return call->arguments[0];
    }
    bool fills = is_fixed && added->filled_count < MAX_RANGES && is_empty_reserve(range);
    long address = mirage_syscall_forward(call);
    if (address < 0)
        return address;
    range = range_of(address, call->arguments[1]);
    if (fills)
        added->filled[added->filled_count++] = range;
    else
        remember(call, range);
    if (call->arguments[2] & PROT_WRITE && !(call->arguments[3] & MAP_NORESERVE))
        mirage_asan_shadow_expect(range);
    return address;
}

/* A sanitizer unmaps buffers from before the run for each report. */
static bool hide(Range range) {
    const Mapping *mapping = mirage_sanitizers_any_heavy() ? mirage_pages_mapping(range) : NULL;
    if (!mapping || !mapping->writable || mapping->shared || mapping->executable ||
        range.start == range.end || added->hidden_count == MAX_RANGES ||
        SYSCALL(SYS_mprotect, range.start, range.end - range.start, PROT_NONE) != 0)
        return false;
    added->hidden[added->hidden_count++] = range;
    return true;
}

bool mirage_mappings_are_hidden(void) {
    return added->hidden_count;
}

long mirage_mappings_on_munmap(SystemCall *call) {
    if (hide(range_of(call->arguments[0], call->arguments[1])))
        return 0;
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

long mirage_mappings_on_madvise(SystemCall *call) {
    Range range = range_of(call->arguments[0], call->arguments[1]);
    if (range.start != page_floor(range.start) || !mirage_asan_shadow_holds(range))
        return mirage_mappings_on_change(call);
    if (call->arguments[2] == MADV_DONTNEED)
        mirage_asan_shadow_clear(range);
    return 0;
}

long mirage_mappings_on_brk(SystemCall *call) {
    return (long)mirage_pages_move_break((uintptr_t)call->arguments[0]);
}

void mirage_mappings_restore(void) {
    while (added->count) {
        Range range = added->ranges[--added->count];
        SYSCALL(SYS_munmap, range.start, range.end - range.start);
    }
    while (added->hidden_count) {
        Range range = added->hidden[--added->hidden_count];
        SYSCALL(SYS_mprotect, range.start, range.end - range.start, PROT_READ | PROT_WRITE);
    }
    while (added->filled_count) {
        Range range = added->filled[--added->filled_count];
        SYSCALL(SYS_mmap, range.start, range.end - range.start, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    }
}
