/* What stands in for libFuzzer inside a harness, and what its parts offer one another. */
#ifndef MIRAGE_RUNTIME_COMPAT_LIBFUZZER_H
#define MIRAGE_RUNTIME_COMPAT_LIBFUZZER_H

#include "abi/libfuzzer.h"
#include "runtime/base/system.h"
#include "runtime/modes/start.h"

#include <time.h>

/* Serves the fuzzer if there is one, and otherwise does what the arguments ask. Never returns. */
MIRAGE_EXPORT int LLVMFuzzerRunDriver(int *argc, char ***argv, MirageHarness *harness);

/* Returns `harness`, or if the program has a custom mutator, one that also does the fuzzer's tasks
 * for that. */
MirageHarness *mirage_libfuzzer_offer_mutator(MirageHarness *harness);

/* Returns a harness that fails as `harness` would under libFuzzer with these flags, which must
 * last. By itself it then reports and exits as libFuzzer does. Under the fuzzer it aborts. The
 * caller has turned MemorySanitizer's checks off, and the guard turns them on while `harness`
 * runs. */
MirageHarness *mirage_libfuzzer_guard(MirageHarness *harness, const LibFuzzerFlags *flags);

/* The stat:: lines, if the guard's flags ask for them. */
void mirage_libfuzzer_print_stats(void);

/* Writes to what was standard error before -close_fd_mask. Allocates nothing. */
void mirage_libfuzzer_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Leaves out the frames up to the return address `after`, unless that is NULL. */
void mirage_libfuzzer_say_stack(const void *after);
void mirage_libfuzzer_close_streams(long long mask);

/* Runs each file, or all that is in each folder, and exits. */
_Noreturn void mirage_libfuzzer_run_files(MirageHarness *harness, const LibFuzzerFlags *flags,
                                          const char *program, char *const *paths, size_t count);

/* The same for one file, with nothing to say unless it fails. */
_Noreturn void mirage_libfuzzer_replay_file(MirageHarness *harness, const LibFuzzerFlags *flags,
                                            const char *path);

/* Becomes the engine, with these arguments for it. Returns if there is none. */
void mirage_libfuzzer_exec_engine(int count, char *const *arguments);
/* Says where that has looked. */
void mirage_libfuzzer_say_no_engine(void);

static inline long long mirage_libfuzzer_now_ms(void) {
    struct timespec time = {0};
    SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

#endif
