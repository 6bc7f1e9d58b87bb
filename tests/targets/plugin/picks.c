/* Choices of a value that optimisers like to compute without a condition. */
#include <stdio.h>

#define APART __attribute__((noinline))

APART int linear(int code) {
    switch (code) {
    case 0:
        return 3;
    case 1:
        return 5;
    case 2:
        return 7;
    case 3:
        return 9;
    default:
        return 0;
    }
}

APART char small(int code) {
    switch (code) {
    case 0:
        return 3;
    case 1:
        return 9;
    case 2:
        return 1;
    case 3:
        return 4;
    default:
        return 0;
    }
}

APART int powers(int code) {
    switch (code) {
    case 1:
        return 12345;
    case 2:
        return 55;
    case 4:
        return 7;
    case 64:
        return 99999;
    default:
        return 0;
    }
}

APART int order(int a, int b) {
    return a < b ? -1 : a > b;
}

int main(void) {
    int which = getchar(), code = getchar() - '0';
    if (which == 'l')
        return linear(code);
    if (which == 's')
        return small(code);
    return which == 'p' ? powers(1 << code) : order(code, 1);
}
