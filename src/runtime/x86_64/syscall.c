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
    register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];
    long result = call->number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}
