#include "runtime/x86_64/syscall.h"

__asm__(".pushsection .text\n"
        ".globl mirage_syscall, mirage_syscall_return\n"
        ".hidden mirage_syscall, mirage_syscall_return\n"
        ".type mirage_syscall, @function\n"
        "mirage_syscall:\n"
        "    .cfi_startproc\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    mov %rdx, %rsi\n"
        "    mov %rcx, %rdx\n"
        "    mov %r8, %r10\n"
        "    mov %r9, %r8\n"
        "    mov 8(%rsp), %r9\n"
        "    syscall\n"
        "mirage_syscall_return:\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size mirage_syscall, . - mirage_syscall\n"
        ".popsection\n");

long mirage_syscall_filtered(const SystemCall *call) {
    const long *a = call->arguments;
    return mirage_syscall_here(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
