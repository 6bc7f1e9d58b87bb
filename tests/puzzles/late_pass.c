/* A condition that is tested on every pass of a loop, and matters only on one. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    volatile unsigned marked = 0;
    uint32_t word;
    for (unsigned pass = 0; fread(&word, sizeof word, 1, stdin) == 1; pass++) {
        if (word == 0xfeedf00d + pass)
            marked = pass;
        if (marked == 37)
            abort();
    }
    return 0;
}
