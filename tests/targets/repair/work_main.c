/* Prints what work.c makes of its standard input. With an argument, it also steps through
 * `work_compute`, and says at how many instructions the stack could not be unwound. */
#define _GNU_SOURCE
#include "work.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <unwind.h>

#define TRAP_FLAG 0x100

static volatile uintptr_t outermost, reached;
static volatile unsigned stepping, steps, lost;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused) {
    (void)unused;
    reached |= _Unwind_GetIP(context) == outermost;
    return _URC_NO_REASON;
}

static void on_step(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    reached = 0;
    _Unwind_Backtrace(note_frame, NULL);
    steps++;
    lost += !reached;
}

__attribute__((noinline)) static void step_through(const uint8_t *data, size_t size) {
    outermost = (uintptr_t)__builtin_return_address(0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    stepping = 1;
    raise(SIGTRAP);
    uint64_t digest = work_compute(data, size);
    stepping = 0;
    printf("%" PRIx64 " stepped %d lost %u\n", digest, steps > 100, lost);
}

int main(int argc, char **argv) {
    (void)argv;
    uint8_t data[256];
    ssize_t size = read(0, data, sizeof data);
    if (size < 0)
        return 2;
    const char *names[2];
    work_trace(data, size, names);
    printf("%" PRIx64 " %" PRIx64 " %d %s\n", work_compute(data, size), work_libc(data, size),
           work_address() == work_compute, names[0]);
    if (argc > 1)
        step_through(data, size);
    return size % 3 == 0;
}
