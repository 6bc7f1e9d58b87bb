/* The towers of Hanoi, in an input of a fixed size. The state is the content of an array. */
#include <stdint.h>
#include <stdlib.h>

#define DISCS 6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned pegs[3] = {(1U << DISCS) - 1};
    for (size_t i = 0; size == 400 && i < size; i++) {
        unsigned from = data[i] % 3, to = data[i] / 3 % 3;
        unsigned disc = pegs[from] & -pegs[from];
        if (!disc || from == to || pegs[to] & (disc - 1))
            return 0;
        pegs[from] ^= disc;
        pegs[to] ^= disc;
        if ((pegs[2] + 1) * 0x9e3779b1U == (1U << DISCS) * 0x9e3779b1U)
            abort();
    }
    return 0;
}
