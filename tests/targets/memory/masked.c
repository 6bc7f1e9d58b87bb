/* Every run reads one byte too many. Two other bugs lie behind that, and one of them is silent. */
#include <stdio.h>
#include <stdlib.h>

static char *volatile first, *volatile second;
static volatile char sink;

static __attribute__((noinline)) void read_always(void) {
    first = calloc(1, 5);
    sink = first[5];
}

static __attribute__((noinline)) void write_seldom(void) {
    second = malloc(5);
    second[5] = 1;
}

static __attribute__((noinline)) void crash_seldom(void) {
    abort();
}

int main(void) {
    read_always();
    if (getchar() != 1)
        return 0;
    int choice = getchar();
    if (choice == 2)
        write_seldom();
    if (choice == 3)
        crash_seldom();
    return 0;
}
