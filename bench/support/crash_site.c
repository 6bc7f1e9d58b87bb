/* Preloaded, prints the stack of a crash to standard error, so that crashes can be told apart. */
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

enum {
    FRAMES = 32
};

static void report(int number) {
    void *frames[FRAMES];
    /* NOLINTNEXTLINE(bugprone-signal-handler): the unwinder is loaded, and the process is lost. */
    backtrace_symbols_fd(frames, backtrace(frames, FRAMES), STDERR_FILENO);
    _exit(128 + number);
}

__attribute__((constructor)) static void install(void) {
    static char stack[1 << 16];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    void *frame = NULL;
    backtrace(&frame, 1);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = report, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    for (unsigned i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
}
