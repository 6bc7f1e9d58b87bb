/* Functions that need probes and cannot be moved, each for another reason. */
#include <stdio.h>

const char message[] = "message";

__attribute__((noinline)) int computes_a_jump(int first, int second, int third) {
    if (first > 'a' && second == 'b' && third == 'c')
        puts("all three");
    __asm__ volatile("push %%rax; lea 1f(%%rip), %%rax; not %%rax; not %%rax; jmp *%%rax\n"
                     "1: pop %%rax"
                     :
                     :
                     : "memory");
    return first + puts("done");
}

__attribute__((noinline)) int is_relocated(int first, int second, int third) {
    const char *text = NULL;
    __asm__("movabs $message, %0" : "=r"(text));
    if (first > 'a' && second == 'b' && third == 'c')
        puts("relocated");
    return puts(text);
}

/* The loop is as long as its jump can reach, until the block in it gets a probe. */
__attribute__((noinline)) int loops_far(int first) {
    __asm__ volatile("mov $2, %%ecx\n"
                     "1: .rept 124; cld; .endr; loop 1b"
                     :
                     :
                     : "rcx", "cc");
    return first + puts("looped");
}

int main(void) {
    int first = getchar(), second = getchar(), third = getchar();
    if (first == 'x' && second == 'y' && third == 'z')
        puts("other three");
    loops_far(is_relocated(first, second, third));
    return computes_a_jump(first, second, third) % 2;
}
