/* For the inputs "a1" and "b7", a line marked + runs and one marked - does not. The optimiser
 * leaves no instruction of many of them. */
#include <stdio.h>
#include <stdlib.h>

static volatile int sink;

static int classify(int letter) {
    switch (letter) { /* + */
    case 'a':
        return 11; /* + */
    case 'b':
        return 25; /* + */
    case 'c':
        return 32; /* - */
    default:
        return 47; /* - */
    }
}

static int only_inlined(int value) {
    sink = value;     /* - */
    return value + 1; /* - */
}

__attribute__((noinline)) int check(int digit) {
    if (digit <= '0') /* + */
        return -1;    /* - */
    sink = digit;     /* + */
    if (digit != '7') /* + */
        return -2;    /* + */
    sink = 7;         /* + */
    return 0;         /* + */
}

__attribute__((noinline)) void leave_unless(int stay) {
    if (!stay)   /* + */
        exit(0); /* + */
    sink = 1;    /* - */
}

int main(void) {
    int letter = getchar(), digit = getchar(); /* + */
    sink = classify(letter);                   /* + */
    sink = check(digit);                       /* + */
    if (letter == 'z')                         /* + */
        sink = only_inlined(digit);            /* - */
    leave_unless(digit == '9');                /* + */
    sink = 2;                                  /* - */
    if (sink == letter)                        /* - */
        puts("two");                           /* - */
    return 0;                                  /* - */
}
