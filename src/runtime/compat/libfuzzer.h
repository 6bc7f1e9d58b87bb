/* What stands in for libFuzzer inside a harness, and what its parts offer one another. */
#ifndef MIRAGE_RUNTIME_COMPAT_LIBFUZZER_H
#define MIRAGE_RUNTIME_COMPAT_LIBFUZZER_H

#include "abi/libfuzzer.h"
#include "runtime/server/start.h"

#include <time.h>

/* Serves the fuzzer if there is one, and otherwise does what the arguments ask. Never returns. */
MIRAGE_EXPORT int LLVMFuzzerRunDriver(int *argc, char ***argv, MirageHarness *harness);

/* Returns `harness`, or if the program has a custom mutator, one that also does the fuzzer's tasks
 * for that. */
MirageHarness *mirage_custom_offer(MirageHarness *harness);

/* Returns a harness that fails as `harness` would under libFuzzer with these flags, which must
 * last. By itself it then reports and exits as libFuzzer does. Under the fuzzer it aborts.
 * The caller has vouched for its calls, which the guard takes back while `harness` runs. */
MirageHarness *mirage_guard(MirageHarness *harness, const LibFuzzerFlags *flags);

/* The stat:: lines, if the guard's flags ask for them. */
void mirage_guard_print_stats(void);

/* Writes to what was standard error before -close_fd_mask. Allocates nothing. */
void mirage_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Leaves out the frames up to the return address `after`, if it finds that. */
void mirage_say_stack(const void *after);
void mirage_close_streams(long long mask);

/* Runs each file, or all that is in each folder, and exits. */
_Noreturn void mirage_run_files(MirageHarness *harness, const LibFuzzerFlags *flags,
                                const char *program, char *const *paths, size_t count);

/* The same for one file, with nothing to say unless it fails. */
_Noreturn void mirage_replay_file(MirageHarness *harness, const LibFuzzerFlags *flags,
                                  const char *path);

/* Becomes the engine, with these arguments for it. Returns if there is none. */
void mirage_exec_engine(int count, char *const *arguments);
/* Says where that has looked. */
void mirage_say_no_engine(void);

static inline long long mirage_now_ms(void) {
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): MemorySanitizer's names */
void __msan_unpoison(const volatile void *address, size_t size) __attribute__((weak));
void __msan_unpoison_param(size_t count) __attribute__((weak));
void __msan_scoped_disable_interceptor_checks(void) __attribute__((weak));
void __msan_scoped_enable_interceptor_checks(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

/* MemorySanitizer does not see the runtime's own stores. */
static inline void mirage_vouch(const void *address, size_t size) {
    if (__msan_unpoison)
        __msan_unpoison(address, size);
}

/* Whether it leaves this thread's calls of libc unchecked. The two nest. */
static inline void mirage_vouch_calls(bool vouch) {
    if (vouch && __msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    if (!vouch && __msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
}

static inline void mirage_vouch_arguments(size_t count) {
    if (__msan_unpoison_param)
        __msan_unpoison_param(count);
}

#endif
