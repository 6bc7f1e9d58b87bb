#include "runtime/base/sanitizers.h"

#include "runtime/base/link.h"

#include <stdatomic.h>
#include <string.h>

typedef const char *Text(void);

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
extern void __asan_init(void) __attribute__((weak));
extern void __msan_init(void) __attribute__((weak));
extern int __asan_report_present(void) __attribute__((weak));
extern void __hwasan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));
extern void __lsan_do_leak_check(void) __attribute__((weak));
extern void __sanitizer_set_report_path(const char *) __attribute__((weak));
extern size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));
extern int __sanitizer_install_malloc_and_free_hooks(MallocHook *, FreeHook *)
    __attribute__((weak));
extern __attribute__((weak)) Text __asan_default_suppressions, __lsan_default_suppressions,
    __tsan_default_suppressions, __asan_default_options, __lsan_default_options,
    __tsan_default_options, __ubsan_default_options;
/* NOLINTEND(bugprone-reserved-identifier) */

bool mirage_sanitizers_any_heavy(void) {
    return __asan_init || __msan_init || __tsan_init || __lsan_do_leak_check;
}

bool mirage_sanitizers_any(void) {
    return __sanitizer_set_report_path != NULL;
}

bool mirage_sanitizers_allow_snapshot(void) {
    return !__msan_init && !__tsan_init && !__hwasan_init;
}

bool mirage_sanitizers_are_reporting(void) {
    return __asan_report_present && __asan_report_present();
}

void mirage_sanitizers_watch_heap(MallocHook *after_malloc, FreeHook *before_free) {
    if (__sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(after_malloc, before_free);
}

static bool mentions(Text *source, const char *part) {
    const char *text = source ? source() : NULL;
    return text && strstr(text, part);
}

static bool has_suppressions(void) {
    return mentions(__asan_default_suppressions, ":") ||
           mentions(__lsan_default_suppressions, ":") ||
           mentions(__tsan_default_suppressions, ":") ||
           mentions(__asan_default_options, "suppressions=") ||
           mentions(__lsan_default_options, "suppressions=") ||
           mentions(__tsan_default_options, "suppressions=") ||
           mentions(__ubsan_default_options, "suppressions=");
}

/* Threads may lose a count. It only chooses the runs that LeakSanitizer gets to see. */
static void add_blocks(int32_t count) {
    _Atomic int32_t *blocks = &mirage_link.channel->batch.blocks_left;
    atomic_store_explicit(blocks, atomic_load_explicit(blocks, memory_order_relaxed) + count,
                          memory_order_relaxed);
}

static void on_malloc(const volatile void *block, size_t size) {
    (void)block, (void)size;
    add_blocks(1);
}

static void on_free(const volatile void *block) {
    (void)block;
    add_blocks(-1);
}

void mirage_sanitizers_start(void) {
    mirage_link.lane->sanitizers = (mirage_sanitizers_any() ? MIRAGE_HAS_SANITIZER : 0) |
                                   (mirage_sanitizers_any_heavy() ? MIRAGE_HAS_SANITIZED_HEAP : 0) |
                                   (__lsan_do_leak_check ? MIRAGE_HAS_LEAK_SANITIZER : 0) |
                                   (has_suppressions() ? MIRAGE_HAS_SUPPRESSIONS : 0) |
                                   (__asan_init ? MIRAGE_HAS_ADDRESS_SANITIZER : 0) |
                                   (__msan_init ? MIRAGE_HAS_MEMORY_SANITIZER : 0) |
                                   (__tsan_init ? MIRAGE_HAS_THREAD_SANITIZER : 0);
    if (__lsan_do_leak_check && mirage_link.lane->seeks_leaks)
        mirage_sanitizers_watch_heap(on_malloc, on_free);
}

uint32_t mirage_sanitizers_heap_kb(void) {
    if (!__sanitizer_get_current_allocated_bytes)
        return 0;
    return (uint32_t)(__sanitizer_get_current_allocated_bytes() >> 10);
}
