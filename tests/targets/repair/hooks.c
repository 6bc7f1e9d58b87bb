/* Hooks that change all that the calling convention lets them. Built without instrumentation. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint8_t seen[1 << 16];

static inline __attribute__((always_inline)) void clobber(void) {
    if ((uintptr_t)__builtin_frame_address(0) % 16)
        abort();
    __asm__ volatile(".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
                     "xor %%\\name, %%\\name\n"
                     ".endr\n"
                     ".irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
                     "pxor %%xmm\\number, %%xmm\\number\n"
                     ".endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroall");
}

void __sanitizer_cov_trace_pc(void) { /* NOLINT(bugprone-reserved-identifier) */
    seen[(uint16_t)(uintptr_t)__builtin_return_address(0)] = 1;
    clobber();
}

void enter_block(unsigned number) {
    seen[number] = 1;
    clobber();
}

void note_pair(unsigned first, unsigned second) {
    seen[(uint16_t)(first + second)] = 1;
}

__attribute__((destructor)) static void report(void) {
    for (size_t i = 0; i < sizeof seen && getenv("SHOW_BLOCKS"); i++)
        if (seen[i])
            printf("%zu\n", i);
}
