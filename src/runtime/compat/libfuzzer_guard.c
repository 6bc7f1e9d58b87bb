/* Fails a run for all that libFuzzer counts as a bug, and reports it in the words that scripts and
 * crash analysers look for. */
#include "runtime/compat/libfuzzer.h"

#include "runtime/base/die.h"
#include "runtime/base/link.h"
#include "runtime/base/msan.h"
#include "runtime/base/system.h"
#include "runtime/failure/failure.h"
#include "runtime/failure/threads.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Comparing all of a large input would cost as much as many a run. */
#define WATCHED_BYTES 32U
/* A harness whose memory grows without leaking would be checked after every run. */
#define MAX_FRUITLESS_CHECKS 100U
#define LOOK_NANOS 100000000
/* Every thread must take these, or `setuid` waits for ever. */
#define LIBC_SIGNALS (SIGNAL_BIT(__SIGRTMIN) | SIGNAL_BIT(__SIGRTMIN + 1))

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *))
    __attribute__((weak));
int __lsan_do_recoverable_leak_check(void) __attribute__((weak));
void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));
int __sanitizer_acquire_crash_state(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

static struct {
    MirageHarness *harness;
    const LibFuzzerFlags *flags;
    pid_t process, thread;
    atomic_bool running, failed;
    atomic_long blocks; /* allocated and not freed */
    unsigned fruitless_checks;
    /* The rest is for a harness that runs by itself. */
    const void *signal_frame;
    atomic_bool *child_failed; /* shared with the children */
    _Atomic long long run_start;
    long long start, runs, slowest;
} guard;

static pid_t process_id(void) {
    return (pid_t)SYSCALL(SYS_getpid);
}

static pid_t thread_id(void) {
    return (pid_t)SYSCALL(SYS_gettid);
}

static _Noreturn void exit_at_once(long long status) {
    for (;;)
        SYSCALL(SYS_exit_group, status);
}

/* The peak that `getrusage` knows may be that of the program which started this one. */
static long long peak_mb(void) {
    char text[4096] = "";
    long file = SYSCALL(SYS_open, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    SYSCALL(SYS_read, file, text, sizeof text - 1);
    SYSCALL(SYS_close, file);
    const char *line = strstr(text, "VmHWM:");
    return line ? strtoll(line + strlen("VmHWM:"), NULL, 10) >> 10 : 0;
}

void mirage_libfuzzer_print_stats(void) {
    if (!guard.flags->print_final_stats)
        return;
    long long seconds = (mirage_libfuzzer_now_ms() - guard.start) / 1000;
    mirage_libfuzzer_say(
        "stat::number_of_executed_units: %lld\nstat::average_exec_per_sec:     %lld\n"
        "stat::new_units_added:          0\nstat::slowest_unit_time_sec:    %lld\n"
        "stat::peak_rss_mb:              %lld\n",
        guard.runs, seconds ? guard.runs / seconds : 0, guard.slowest / 1000, peak_mb());
}

static _Noreturn void conclude(long long status) {
    if (mirage_link.channel)
        abort();
    mirage_libfuzzer_print_stats();
    exit_at_once(status);
}

/* The first thread to fail speaks. What follows is the rest of its line. */
static void begin_report(void) {
    static _Thread_local bool speaking;
    if (speaking)
        exit_at_once(guard.flags->error_exitcode);
    speaking = true;
    mirage_msan_skip_checks(true);
    while (atomic_exchange(&guard.failed, true))
        SYSCALL(SYS_pause);
    mirage_libfuzzer_say("==%d== ERROR: libFuzzer: ", process_id());
}

static _Noreturn void end_report(const char *summary, long long status) {
    if (!mirage_link.channel && thread_id() == guard.thread)
        mirage_libfuzzer_say_stack(guard.signal_frame);
    mirage_libfuzzer_say("SUMMARY: libFuzzer: %s\n", summary);
    conclude(status);
}

static _Noreturn void fail(const char *what, const char *summary) {
    begin_report();
    mirage_libfuzzer_say("%s\n", what);
    guard.thread = thread_id();
    end_report(summary, guard.flags->error_exitcode);
}

static void on_exit_call(void) {
    if (!guard.running || guard.failed || process_id() != guard.process)
        return;
    if (mirage_link.channel)
        mirage_link.lane->harness_exited = true;
    fail("fuzz target exited", "fuzz target exited");
}

static void on_malloc(const volatile void *block, size_t size) {
    (void)block;
    long long limit =
        guard.flags->malloc_limit_mb ? guard.flags->malloc_limit_mb : guard.flags->rss_limit_mb;
    atomic_fetch_add_explicit(&guard.blocks, 1, memory_order_relaxed);
    if (limit > 0 && size >> 20 >= (size_t)limit && guard.running && !guard.failed) {
        begin_report();
        mirage_libfuzzer_say("out-of-memory (malloc(%zu))\n", size);
        end_report("out-of-memory", LIBFUZZER_EXIT_OUT_OF_MEMORY);
    }
}

static void on_free(const volatile void *block) {
    (void)block;
    atomic_fetch_sub_explicit(&guard.blocks, 1, memory_order_relaxed);
}

static int call(const uint8_t *data, size_t size) {
    uint8_t head[WATCHED_BYTES], tail[WATCHED_BYTES];
    size_t watched = size < WATCHED_BYTES ? size : WATCHED_BYTES;
    memcpy(head, data, watched);
    memcpy(tail, data + size - watched, watched);
    atomic_store_explicit(&guard.blocks, 0, memory_order_relaxed);
    atomic_store_explicit(&guard.running, true, memory_order_release);
    mirage_msan_skip_checks(false);
    mirage_msan_unpoison_arguments(2);
    int answer = guard.harness(data, size);
    mirage_msan_skip_checks(true);
    atomic_store_explicit(&guard.running, false, memory_order_release);
    if (memcmp(head, data, watched) != 0 || memcmp(tail, data + size - watched, watched) != 0)
        fail("fuzz target overwrites its const input", "overwrites-const-input");
    return answer;
}

/* Under the fuzzer, triage looks for leaks, in fresh runs of the new entries. */
static void look_for_leak(void) {
    if (guard.blocks <= 0 || !guard.flags->detect_leaks || !__lsan_do_recoverable_leak_check ||
        guard.fruitless_checks == MAX_FRUITLESS_CHECKS)
        return;
    if (__lsan_do_recoverable_leak_check())
        conclude(guard.flags->error_exitcode);
    guard.fruitless_checks++;
}

static int guarded_alone(const uint8_t *data, size_t size) {
    long long start = guard.run_start = mirage_libfuzzer_now_ms();
    guard.runs++;
    int answer = call(data, size);
    long long spent = mirage_libfuzzer_now_ms() - start;
    guard.slowest = spent > guard.slowest ? spent : guard.slowest;
    if (*guard.child_failed)
        fail("a child process of the fuzz target crashed", "deadly signal");
    look_for_leak();
    return answer;
}

/* The engine makes the same change to the inputs that it saves. */
static int guarded_under_fuzzer(const uint8_t *data, size_t size) {
    for (size_t i = 0; guard.flags->only_ascii && i < size; i++)
        ((uint8_t *)data)[i] = libfuzzer_ascii(data[i]);
    if (mirage_link.variant != MIRAGE_SOURCE)
        return guard.harness(data, size);
    guard.process = mirage_link.lane->run_process;
    return call(data, size);
}

static void on_sanitizer_death(void) {
    if (process_id() == guard.process)
        mirage_libfuzzer_print_stats();
    *guard.child_failed = guard.failed = true;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    (void)context;
    if (process_id() != guard.process) {
        if (info->si_code > 0 || info->si_pid == process_id())
            *guard.child_failed = signal != SIGINT && signal != SIGTERM;
        mirage_die_by(signal);
    }
    mirage_msan_skip_checks(true);
    if (signal == SIGINT || signal == SIGTERM) {
        mirage_libfuzzer_say("==%d== libFuzzer: run interrupted; exiting\n", process_id());
        conclude(LIBFUZZER_EXIT_INTERRUPT);
    }
    guard.signal_frame = __builtin_return_address(0);
    fail("deadly signal", "deadly signal");
}

static void report_timeout(int signal) {
    (void)signal;
    begin_report();
    guard.signal_frame = __builtin_return_address(0);
    mirage_libfuzzer_say("timeout after %lld seconds\n",
                         (mirage_libfuzzer_now_ms() - guard.run_start) / 1000);
    end_report("timeout", guard.flags->timeout_exitcode);
}

static void end_hang(void) {
    /* A sanitizer's report takes seconds, and must not become a timeout. */
    while (__sanitizer_acquire_crash_state && !__sanitizer_acquire_crash_state())
        SYSCALL(SYS_pause);
    /* In the thread that hangs, for its stack, unless that blocks the signal. */
    mirage_sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_timeout}, NULL);
    SYSCALL(SYS_tgkill, guard.process, guard.thread, SIGALRM);
    SYSCALL(SYS_nanosleep, &(struct timespec){.tv_sec = 1}, NULL);
    report_timeout(SIGALRM);
}

static void *watch(void *unused) {
    const LibFuzzerFlags *flags = guard.flags;
    mirage_msan_skip_checks(true);
    while (!guard.failed) {
        SYSCALL(SYS_nanosleep, &(struct timespec){.tv_nsec = LOOK_NANOS}, NULL);
        long long used = peak_mb();
        if (flags->rss_limit_mb > 0 && used > flags->rss_limit_mb) {
            begin_report();
            mirage_libfuzzer_say("out-of-memory (used: %lldMb; limit: %lldMb)\n", used,
                                 flags->rss_limit_mb);
            end_report("out-of-memory", LIBFUZZER_EXIT_OUT_OF_MEMORY);
        }
        if (flags->timeout > 0 && guard.running &&
            (mirage_libfuzzer_now_ms() - guard.run_start) / 1000 >= flags->timeout)
            end_hang();
    }
    return unused;
}

/* A handler of the harness's, or of a sanitizer's, stays. */
static void handle(int signal, long long wanted) {
    static const struct sigaction own = {.sa_sigaction = on_signal,
                                         .sa_flags = SA_ONSTACK | SA_SIGINFO};
    struct sigaction action;
    __mirage_before_signal_call(signal);
    if (wanted && mirage_sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        mirage_sigaction(signal, &own, NULL);
    __mirage_after_signal_call(signal);
}

static void start_alone(const LibFuzzerFlags *flags) {
    mirage_threads_start();
    long shared = SYSCALL(SYS_mmap, NULL, sizeof *guard.child_failed, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared < 0)
        mirage_die("no memory to share with the harness's children");
    guard.child_failed = address_pointer((uintptr_t)shared);
    handle(SIGSEGV, flags->handle_segv);
    handle(SIGBUS, flags->handle_bus);
    handle(SIGABRT, flags->handle_abrt);
    handle(SIGILL, flags->handle_ill);
    handle(SIGFPE, flags->handle_fpe);
    handle(SIGTRAP, true);
    handle(SIGINT, true);
    handle(SIGTERM, true);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(on_sanitizer_death);

    guard.start = mirage_libfuzzer_now_ms();
    SignalSet all = ~LIBC_SIGNALS, saved = 0;
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &saved, sizeof all);
    pthread_create(&(pthread_t){0}, NULL, watch, NULL);
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &saved, NULL, sizeof saved);
}

MirageHarness *mirage_libfuzzer_guard(MirageHarness *harness, const LibFuzzerFlags *flags) {
    guard.harness = harness;
    guard.flags = flags;
    guard.process = process_id();
    guard.thread = thread_id();
    atexit(on_exit_call);
    mirage_failure_on_exit(on_exit_call);
    if (__sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    if (mirage_link.channel)
        return guarded_under_fuzzer;
    start_alone(flags);
    return guarded_alone;
}
