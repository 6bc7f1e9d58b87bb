/* Uses the parts of C that are hard to clone, and prints what they compute. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xmmintrin.h>

#define APART __attribute__((noinline))
#ifndef DEPTH
#define DEPTH 100
#endif

/* Labels both in a table and as differences that the code adds to a label. */
APART int interpret(const char *code) {
    static void *const steps[] = {&&add, &&twice, &&stop};
    static const long jumps[] = {&&add - &&add, &&twice - &&add, &&stop - &&add};
    int value = 0;
    goto *steps[*code++ - '0'];
add:
    value += 3;
    goto *(&&add + jumps[*code++ - '0']);
twice:
    value *= 2;
    goto *steps[*code++ - '0'];
stop:
    return value;
}

APART double total(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += i % 2 ? va_arg(arguments, double) : va_arg(arguments, int);
    va_end(arguments);
    return sum;
}

typedef struct Big {
    long parts[6];
} Big;

APART Big reversed(Big big) {
    Big result;
    for (int i = 0; i < 6; i++)
        result.parts[i] = big.parts[5 - i];
    return result;
}

APART int count_down(int left, int steps) {
    if (left == 0)
        return steps;
    __attribute__((musttail)) return count_down(left - 1, steps + 1);
}

/* Fits the usual stack as it is, but not with the labels that the taint variant keeps. */
APART long descend(const volatile long *values, int depth) {
    if (depth == 0)
        return 0;
    long a = values[0], b = values[1], c = values[2], d = values[3];
    return (descend(values, depth - 1) ^ a) + (b ^ c) * d;
}

static jmp_buf escape;

APART static void leave(int depth) {
    if (depth == 3)
        longjmp(escape, depth);
    leave(depth + 1);
}

APART int named_label(int value) {
    __asm__ volatile("jmp past_the_trap\n ud2\n1: /* a comment */ past_the_trap:");
    return value > 2 ? (int)total(1, value) : 0;
}

APART int assembly_goto(int value) {
    __asm__ goto("testl %0, %0; jz %l1" : : "r"(value) : "cc" : zero);
    return 1;
zero:
    return 2;
}

APART static int aliased(int value) {
    return value > 4 ? value : -value;
}
int alias(int value) __attribute__((alias("aliased")));

static int (*choose(void))(int) {
    return aliased;
}
int chosen(int value) __attribute__((ifunc("choose")));

static _Thread_local int own = 7;

static void *work(void *argument) {
    for (int i = 0; i < 1000; i++)
        own += i % 3 == 0 && strcmp(argument, "odd") == 0;
    return (void *)(long)own;
}

/* The phantom evaluates all of these before the guards that make them safe. */
APART int guarded(int ready, const long *const *chain, const char *text, int divisor) {
    if (ready != 1)
        return 0;
    if (**chain == 5 && strlen(text) == 3 && strcmp(text, "abc") == 0 && 100 / divisor == 20)
        return puts("passed") > 0;
    return -1;
}

extern int absent(void) __attribute__((weak, const));

APART int optional(int wanted) {
    if (absent)
        if (absent() == wanted)
            return puts("present");
    return 0;
}

/* Neither may keep the faults of hoisted loads from the runtime. */
APART static int take_over_faults(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    signal(SIGSEGV, _exit);
    return signal(SIGSEGV, _exit) == _exit;
}

/* Evaluated early, either condition would raise an exception that the program has unmasked. */
APART int trapping(int ready, double divisor, const float *unset) {
    if (ready != 1)
        return 0;
    if (*unset > 2.0F)
        return puts("large");
    return 1 / divisor > 3 ? puts("small") : -1;
}

APART int wide(unsigned __int128 number, long double real) {
    return (number == ((unsigned __int128)3 << 64 | 9)) + (real > 2.5L ? 10 : 20);
}

int main(int argc, char **argv) {
    (void)argv;
    printf("%d %g\n", interpret("0101002"), total(4, 1, 2.5, 3, 4.25));
    printf("%ld %d\n", reversed((Big){{1, 2, 3, 4, 5, argc}}).parts[0], count_down(1000000, argc));
    if (setjmp(escape) == 0)
        leave(argc);
    printf("%d %d %d\n", named_label(argc + 4), assembly_goto(argc), assembly_goto(argc - 1));
    printf("%d %d\n", alias(argc), chosen(argc + 8));

    printf("%ld\n", descend((long[]){argc, 2, 3, 4}, DEPTH));

    pthread_t threads[2];
    pthread_create(&threads[0], NULL, work, "odd");
    pthread_create(&threads[1], NULL, work, "even");
    for (int i = 0; i < 2; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        printf("%ld\n", (long)result);
    }

    printf("%d %d\n", optional(argc), take_over_faults());
    const float signalling = __builtin_nansf("");
    _mm_setcsr(_mm_getcsr() & ~(_MM_MASK_INVALID | _MM_MASK_DIV_ZERO));
    printf("%d\n", trapping(argc - 1, argc - 1, &signalling));
    const long five = 5;
    const long *link = &five;
    const long unmapped = 0x123456789000L * argc;
    printf("%d\n", guarded(argc - 1, NULL, NULL, argc - 1));
    printf("%d\n", guarded(argc - 1, (const long *const *)unmapped, (const char *)unmapped, -argc));
    printf("%d\n", guarded(argc, &link, "abc", 4 + argc));
    printf("%d\n", wide((unsigned __int128)3 << 64 | (8 + argc), argc));
    return 40 + argc;
}
