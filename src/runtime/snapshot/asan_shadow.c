#include "runtime/snapshot/asan_shadow.h"

#include "runtime/base/reserve.h"
#include "runtime/snapshot/pagemap.h"
#include "runtime/x86_64/cpu.h"
#include "runtime/x86_64/restore_page.h"

#include <sys/mman.h>

#define MAX_SAVED (1U << 16)
#define MAX_SPANS 256U
/* From this size on, a part of the shadow is opened as a whole, and dropped after the run. */
#define LEAST_SPAN ((uintptr_t)1 << 20)
/* A page is closed when checking it in vain has cost as much as opening it again would. */
#define IDLE_RUNS 128U
#define WORD_BITS 64U

/* NOLINTNEXTLINE(bugprone-reserved-identifier): ASan's name */
extern void __asan_get_shadow_mapping(size_t *scale, size_t *offset) __attribute__((weak));

typedef struct SavedPage {
    Page *page;
    uint32_t copy, idle_runs;
} SavedPage;

typedef struct AsanShadow {
    size_t scale, offset;
    Range halves[2]; /* between them lies the shadow's own shadow, which is never accessible */
    RestorePage *restore;
    bool overflowed; /* all is open, and nothing can be put back */
    size_t saved_count, span_count, copy_count, spare_count;
    SavedPage saved[MAX_SAVED];
    uint32_t spare[MAX_SAVED];
    /* In these, a page that is not saved held only zeros. */
    Range spans[MAX_SPANS];
    uint64_t *open; /* a bit for each page that is saved or in a span */
    Page *copies;   /* the first holds zeros */
} AsanShadow;

static AsanShadow *shadow __attribute__((section(".data")));

static uintptr_t shadow_of(uintptr_t address) {
    return (address >> shadow->scale) + shadow->offset;
}

void mirage_asan_shadow_start(void) {
    if (!__asan_get_shadow_mapping)
        return;
    shadow = mirage_reserve(sizeof *shadow);
    __asan_get_shadow_mapping(&shadow->scale, &shadow->offset);
    uintptr_t end = shadow_of((uintptr_t)1 << CPU_ADDRESS_BITS);
    shadow->halves[0] = (Range){shadow->offset, shadow_of(shadow->offset)};
    shadow->halves[1] = (Range){shadow_of(end), end};
    shadow->open = mirage_reserve((end / MIRAGE_PAGE / WORD_BITS + 1) * sizeof *shadow->open);
    shadow->copies = mirage_reserve((MAX_SAVED + 1) * sizeof(Page));
    shadow->copy_count = 1;
    RestorePage *versions[RESTORE_PAGE_VERSIONS];
    mirage_restore_page_versions(versions);
    shadow->restore = versions[0];
}

static bool protect(Range range, int protection) {
    return SYSCALL(SYS_mprotect, range.start, range.end - range.start, protection) == 0;
}

bool mirage_asan_shadow_save(void) {
    return !shadow ||
           (protect(shadow->halves[0], PROT_READ) && protect(shadow->halves[1], PROT_READ));
}

bool mirage_asan_shadow_holds(Range range) {
    return shadow &&
           (range_holds(shadow->halves[0], range) || range_holds(shadow->halves[1], range));
}

static Range page_range(uintptr_t page) {
    return (Range){page, page + MIRAGE_PAGE};
}

static bool is_open(uintptr_t page) {
    return shadow->open[page / MIRAGE_PAGE / WORD_BITS] >> page / MIRAGE_PAGE % WORD_BITS & 1;
}

static void mark(Range range, bool open) {
    for (uintptr_t number = range.start / MIRAGE_PAGE; number < range.end / MIRAGE_PAGE; number++) {
        uint64_t *word = &shadow->open[number / WORD_BITS], bit = UINT64_C(1) << number % WORD_BITS;
        *word = open ? *word | bit : *word & ~bit;
    }
}

static void overflow(void) {
    shadow->overflowed = true;
    protect(shadow->halves[0], PROT_READ | PROT_WRITE);
    protect(shadow->halves[1], PROT_READ | PROT_WRITE);
}

static void open_range(Range range) {
    mark(range, true);
    if (!protect(range, PROT_READ | PROT_WRITE))
        overflow();
}

static void save_page(Page *page) {
    if (shadow->saved_count == MAX_SAVED) {
        overflow();
        return;
    }
    size_t copy = 0;
    if (!page_is_zero(page)) {
        copy = shadow->spare_count ? shadow->spare[--shadow->spare_count] : shadow->copy_count++;
        mirage_cpu_copy(&shadow->copies[copy], page, sizeof *page);
    }
    shadow->saved[shadow->saved_count++] = (SavedPage){page, (uint32_t)copy, 0};
}

static void open_page(uintptr_t page) {
    if (shadow->overflowed || is_open(page))
        return;
    save_page(address_pointer(page));
    open_range(page_range(page));
}

bool mirage_asan_shadow_on_fault(uintptr_t address) {
    uintptr_t page = page_floor(address);
    if (!mirage_asan_shadow_holds(page_range(page)) || shadow->overflowed || is_open(page))
        return false;
    open_page(page);
    return true;
}

static void save_if_poisoned(uintptr_t page, bool owned, const void *context) {
    (void)owned, (void)context;
    if (!is_open(page) && !page_is_zero(address_pointer(page)))
        save_page(address_pointer(page));
}

static bool is_in_span(Range range) {
    for (size_t i = 0; i < shadow->span_count; i++)
        if (range_holds(shadow->spans[i], range))
            return true;
    return false;
}

static void open_span(Range range) {
    if (shadow->overflowed || is_in_span(range))
        return;
    if (shadow->span_count == MAX_SPANS || !mirage_pagemap_survey(range, save_if_poisoned, NULL)) {
        overflow();
        return;
    }
    shadow->spans[shadow->span_count++] = range;
    open_range(range);
}

static void drop(Range range) {
    SYSCALL(SYS_madvise, range.start, range.end - range.start, MADV_DONTNEED);
}

void mirage_asan_shadow_clear(Range range) {
    if (range.end - range.start >= LEAST_SPAN) {
        open_span(range);
        drop(range);
        return;
    }
    for (uintptr_t page = range.start; page < range.end; page += MIRAGE_PAGE) {
        if (!page_is_zero(address_pointer(page))) {
            open_page(page);
            mirage_cpu_zero(address_pointer(page), MIRAGE_PAGE);
        }
    }
}

void mirage_asan_shadow_expect(Range mapping) {
    if (!shadow)
        return;
    Range range = {page_floor(shadow_of(mapping.start)), page_ceiling(shadow_of(mapping.end))};
    if (range.end - range.start >= LEAST_SPAN && mirage_asan_shadow_holds(range))
        open_span(range);
}

static void forget(SavedPage *saved) {
    if (saved->copy)
        shadow->spare[shadow->spare_count++] = saved->copy;
    *saved = shadow->saved[--shadow->saved_count];
}

static bool close_range_of_pages(Range range) {
    mark(range, false);
    return protect(range, PROT_READ);
}

bool mirage_asan_shadow_restore(void) {
    if (!shadow)
        return true;
    bool ok = !shadow->overflowed;
    for (size_t i = 0; i < shadow->span_count; i++)
        drop(shadow->spans[i]);
    for (size_t i = shadow->saved_count; ok && i-- > 0;) {
        SavedPage *saved = &shadow->saved[i];
        Range range = page_range((uintptr_t)saved->page);
        bool changed = shadow->restore(saved->page, &shadow->copies[saved->copy]);
        saved->idle_runs = changed ? 0 : saved->idle_runs + 1;
        if (is_in_span(range)) {
            forget(saved);
        } else if (saved->idle_runs == IDLE_RUNS) {
            ok = close_range_of_pages(range);
            forget(saved);
        }
    }
    while (ok && shadow->span_count)
        ok = close_range_of_pages(shadow->spans[--shadow->span_count]);
    return ok;
}
