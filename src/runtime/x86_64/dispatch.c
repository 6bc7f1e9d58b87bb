#include "runtime/x86_64/dispatch.h"

#include <sys/prctl.h>

#define SYSCALL_SIZE 2
#define HAS_RESTORER 0x04000000

/* libc's way back from a handler would be trapped, so this one borrows the runtime's `syscall`. */
extern const char mirage_dispatch_return[];
__asm__(".pushsection .text\n"
        ".globl mirage_dispatch_return\n"
        ".hidden mirage_dispatch_return\n"
        "mirage_dispatch_return:\n"
        "    mov $15, %eax\n" /* rt_sigreturn */
        "    jmp mirage_syscall_return - 2\n"
        ".popsection\n");

bool mirage_dispatch_start(void (*handler)(int signal, siginfo_t *info, void *context),
                           SignalAction *replaced) {
    SignalAction action = {.handler = (uintptr_t)handler,
                           .flags = SA_SIGINFO | SA_NODEFER | HAS_RESTORER,
                           .restorer = (uintptr_t)mirage_dispatch_return};
    SYSCALL(SYS_rt_sigaction, SIGSYS, &action, replaced, sizeof action.mask);
    if (SYSCALL(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, mirage_syscall_return,
                1, NULL) == 0)
        return true;
    mirage_dispatch_stop(replaced);
    return false;
}

void mirage_dispatch_stop(const SignalAction *replaced) {
    SYSCALL(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
    SYSCALL(SYS_rt_sigaction, SIGSYS, replaced, NULL, sizeof replaced->mask);
}

void mirage_dispatch_rewind(const SystemCall *call) {
    greg_t *registers = call->context->uc_mcontext.gregs;
    registers[REG_RAX] = call->number;
    registers[REG_RIP] -= SYSCALL_SIZE;
}
