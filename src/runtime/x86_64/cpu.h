/* The instructions and the state of the processor for which C has no words. */
#ifndef MIRAGE_RUNTIME_X86_64_CPU_H
#define MIRAGE_RUNTIME_X86_64_CPU_H

#include <stddef.h>
#include <stdint.h>

/* Every address of a process's own memory fits in this many bits. */
#define CPU_ADDRESS_BITS 47

/* The rounding modes and the masks of exceptions. */
typedef struct FloatState {
    unsigned vector_control;
    uint16_t float_control;
} FloatState;

static inline uint64_t mirage_cpu_ticks(void) {
    return __builtin_ia32_rdtsc();
}

/* Unlike `memcpy` and `memset`, these change no vector register and cannot be intercepted. */
static inline void mirage_cpu_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void mirage_cpu_fill(void *start, uint8_t value, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(value) : "memory");
}

static inline void mirage_cpu_zero(void *start, size_t size) {
    mirage_cpu_fill(start, 0, size);
}

/* Leaves the current stack for good. `function` must not return. */
static inline _Noreturn void mirage_cpu_call_on_stack(const void *top, void (*function)(void)) {
    __asm__ volatile("mov %0, %%rsp\n"
                     "call *%1"
                     :
                     : "r"(top), "r"(function)
                     : "memory");
    __builtin_unreachable();
}

static inline void mirage_cpu_save_floats(FloatState *state) {
    state->vector_control = __builtin_ia32_stmxcsr();
    __asm__ volatile("fnstcw %0" : "=m"(state->float_control));
}

/* Also empties the stack of x87 registers, and clears its exceptions. */
static inline void mirage_cpu_restore_floats(const FloatState *state) {
    __builtin_ia32_ldmxcsr(state->vector_control);
    __asm__ volatile("fnclex; emms; fldcw %0" : : "m"(state->float_control));
}

#endif
