/* A state machine with no branch of its own: only its table tells how far an input got. */
#include <stdint.h>
#include <stdlib.h>

static const uint8_t next[10][128] = {
    [0]['t'] = 1, [1]['r'] = 2, [2]['a'] = 3, [3]['v'] = 4,
    [4]['e'] = 5, [5]['r'] = 6, [6]['s'] = 7, [7]['e'] = 8,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t state = 0;
    for (size_t i = 0; i < size && i < 16; i++)
        state = next[state][data[i] & 127];
    if (state == 8)
        abort();
    return 0;
}
