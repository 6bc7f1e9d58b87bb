/* One function needs a probe and cannot be moved: where it jumps to is not known. */
#include <stdio.h>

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

int main(void) {
    int first = getchar(), second = getchar(), third = getchar();
    if (first == 'x' && second == 'y' && third == 'z')
        puts("other three");
    return computes_a_jump(first, second, third) % 2;
}
