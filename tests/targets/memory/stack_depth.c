/* Recurses to a depth that fits its stack, or to one that does not. The checked form's frames are
 * much larger than the plain ones, in which the arrays share their place. */
#include <stdio.h>

#define USE_ARRAY()                                                                                \
    do {                                                                                           \
        char bytes[200];                                                                           \
        __asm__ volatile("" : : "r"(bytes) : "memory");                                            \
    } while (0)

static volatile int sink;

static __attribute__((noinline)) void descend(long depth) {
    USE_ARRAY();
    USE_ARRAY();
    USE_ARRAY();
    USE_ARRAY();
    if (depth)
        descend(depth - 1);
    sink = 1;
}

int main(void) {
    int choice = getchar();
    descend(choice == 1 ? 20000 : choice == 2 ? 60000 : 0);
    if (choice == 1 && getchar() == '!')
        puts("the end was reached");
    return 0;
}
