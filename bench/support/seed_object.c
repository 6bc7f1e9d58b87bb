/* Compiled to the seed of the binutils programs: code, data, symbols and relocations. */
#include <stdio.h>

int step = 3;
static int total;

int advance(int times) {
    total += step * times;
    return printf("total %d\n", total);
}
