#include "runtime/failure.h"

#include "runtime/batch.h"
#include "runtime/link.h"
#include "runtime/peek.h"
#include "runtime/stack.h"
#include "runtime/system.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>

/* Also serves the target's own handlers, and a sanitizer's. */
#define HANDLER_STACK (1U << 20)
/* A fresh hang is looked at this often, all within the grace that the fuzzer gives it. */
#define HANG_LOOKS 64U
#define LOOK_NANOS 100000

/* NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer's name */
extern void __lsan_do_leak_check(void) __attribute__((weak));

typedef void Handler(int signal, siginfo_t *info, void *context);

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};

static void (*diversion)(MirageStatus status, int signal);
static _Atomic long failing_thread;
static unsigned hang_looks;
static SignalAction after_segv, after_bus;

static void install(int signal, Handler *handler) {
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigaction(signal, &action, NULL);
}

static bool is_in_run(void) {
    return mirage_link.channel->batch.running && SYSCALL(SYS_getpid) == mirage_link.lane->runner;
}

/* The first thread to fail speaks for the run, and others wait for the end. Returns false if this
 * thread has failed before. */
static bool claim_failure(void) {
    long thread = SYSCALL(SYS_gettid), first = 0;
    if (atomic_compare_exchange_strong(&failing_thread, &first, thread))
        return true;
    while (first != thread)
        SYSCALL(SYS_pause);
    return false;
}

static void on_fatal(int signal, siginfo_t *info, void *context) {
    if (is_in_run()) {
        if (claim_failure()) {
            mirage_stack_record(MIRAGE_CRASH, info, context);
            if (diversion)
                diversion(MIRAGE_CRASH, signal);
        }
        mirage_stack_recover();
    }
    mirage_die_by(signal);
}

/* Arranges another look at a hang, unless the signal has ended a wait that the target would now
 * take to be over. */
static bool look_again(const ucontext_t *context) {
    static int timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = MIRAGE_STOP_SIGNAL,
                             ._sigev_un._tid = (pid_t)failing_thread};
    /* Uneven, so as not to keep step with the loop. */
    struct itimerspec delay = {.it_value.tv_nsec = LOOK_NANOS + (long)hang_looks * 1009};
    if (context->uc_mcontext.gregs[REG_RAX] == -EINTR || hang_looks == HANG_LOOKS)
        return false;
    hang_looks++;
    return (hang_looks > 1 || SYSCALL(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0) &&
           SYSCALL(SYS_timer_settime, timer, 0, &delay, NULL) == 0;
}

static void on_stop(int signal, siginfo_t *info, void *context) {
    (void)signal;
    MirageStatus verdict = mirage_batch_verdict();
    if (verdict == MIRAGE_OK || !is_in_run() || failing_thread || !claim_failure())
        return;
    if (hang_looks)
        mirage_stack_narrow(info, context);
    else
        mirage_stack_record(verdict, info, context);
    if (verdict == MIRAGE_TIMEOUT && mirage_link.lane->kind == MIRAGE_FRESH) {
        /* Until the handler returns, which puts the mask back. */
        SignalSet stop = SIGNAL_BIT(MIRAGE_STOP_SIGNAL);
        SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &stop, NULL, sizeof stop);
        if (look_again(context)) {
            failing_thread = 0;
            return;
        }
    }
    if (diversion && verdict == MIRAGE_TIMEOUT)
        diversion(verdict, 0);
    mirage_die_by(SIGKILL);
}

void mirage_failure_start(void) {
    stack_t stack = {.ss_sp = mirage_scratch(HANDLER_STACK), .ss_size = HANDLER_STACK};
    SYSCALL(SYS_sigaltstack, &stack, NULL);

    /* A sanitizer's account of a fault is slow, and only a fresh run's is read. */
    bool overrule = mirage_has_sanitizer() && mirage_link.lane->kind != MIRAGE_FRESH;
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        SignalAction current = {0};
        SYSCALL(SYS_rt_sigaction, fatal_signals[i], NULL, &current, sizeof current.mask);
        if (overrule || !current.handler)
            install(fatal_signals[i], on_fatal);
    }
    install(MIRAGE_STOP_SIGNAL, on_stop);
    mirage_link.channel->failure.finds_leaks = __lsan_do_leak_check != NULL;
}

void mirage_failure_divert(void (*escape)(MirageStatus status, int signal)) {
    diversion = escape;
}

SignalAction *mirage_failure_behind_guard(long signal) {
    if (mirage_link.variant == MIRAGE_SOURCE)
        return NULL;
    return signal == SIGSEGV ? &after_segv : signal == SIGBUS ? &after_bus : NULL;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    if (mirage_peek_recover(context))
        return;
    SignalAction *next = signal == SIGSEGV ? &after_segv : &after_bus;
    Handler *handler = (Handler *)next->handler;
    if (next->handler <= (uintptr_t)SIG_IGN)
        mirage_die_by(signal);
    if (next->flags & SA_RESETHAND)
        *next = (SignalAction){0};
    handler(signal, info, context);
}

static void guard(int signal) {
    SignalAction *next = mirage_failure_behind_guard(signal), current = {0};
    if (!next)
        return;
    SYSCALL(SYS_rt_sigaction, signal, NULL, &current, sizeof current.mask);
    if (current.handler != (uintptr_t)on_fault)
        *next = current;
    install(signal, on_fault);
}

/* A snapshot sees the system calls themselves. */
static bool must_watch_signal_calls(void) {
    return !mirage_link.channel || mirage_link.lane->kind != MIRAGE_SNAPSHOT;
}

static void unguard(int signal) {
    SignalAction *next = mirage_failure_behind_guard(signal), current = {0};
    SYSCALL(SYS_rt_sigaction, signal, NULL, &current, sizeof current.mask);
    if (next && current.handler == (uintptr_t)on_fault)
        SYSCALL(SYS_rt_sigaction, signal, next, NULL, sizeof current.mask);
}

void __mirage_before_signal_call(void) {
    if (must_watch_signal_calls()) {
        unguard(SIGSEGV);
        unguard(SIGBUS);
    }
}

void __mirage_after_signal_call(void) {
    uint64_t faults = UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1);
    if (must_watch_signal_calls()) {
        mirage_failure_guard_peeks();
        SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, NULL, sizeof faults);
    }
}

void mirage_failure_guard_peeks(void) {
    guard(SIGSEGV);
    guard(SIGBUS);
}
