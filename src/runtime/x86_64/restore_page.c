#include "runtime/x86_64/restore_page.h"

#include <immintrin.h>

/* With mask registers it pays to find the changed lines first, and store only those. */
__attribute__((target("avx512f"))) static bool restore_avx512(Page *page, const Page *copy) {
    uint64_t changed = 0;
#pragma GCC unroll 64
    for (size_t i = 0; i < LINES_PER_PAGE; i++) {
        bool differs = _mm512_cmpneq_epi64_mask((__m512i)page->lines[i], (__m512i)copy->lines[i]);
        changed |= (uint64_t)differs << i;
    }
    for (uint64_t left = changed; left; left &= left - 1)
        page->lines[__builtin_ctzll(left)] = copy->lines[__builtin_ctzll(left)];
    return changed != 0;
}

static inline __attribute__((always_inline)) bool restore_portable(Page *page, const Page *copy) {
    CacheLine changes = {0};
    for (size_t i = 0; i < LINES_PER_PAGE; i++) {
        changes |= page->lines[i] ^ copy->lines[i];
        page->lines[i] = copy->lines[i];
    }
    return __builtin_reduce_or(changes) != 0;
}

__attribute__((target("avx2"))) static bool restore_avx2(Page *page, const Page *copy) {
    return restore_portable(page, copy);
}

size_t mirage_restore_page_versions(RestorePage *versions[RESTORE_PAGE_VERSIONS]) {
    size_t count = 0;
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f"))
        versions[count++] = restore_avx512;
    if (__builtin_cpu_supports("avx2"))
        versions[count++] = restore_avx2;
    versions[count++] = restore_portable;
    return count;
}
