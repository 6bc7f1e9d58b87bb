/* Hazards for `mirage stuck` to list. The tests find their lines by the comments. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static volatile uint16_t near[100], far[5000];
static volatile unsigned rate;
char name[40];

__attribute__((noinline)) static unsigned nest(const uint8_t *text, const uint8_t *end) {
    if (text == end || *text != '(')
        return 0;
    rate = nest(text + 1, end); /* recursion */
    return rate;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 8)
        return 0;
    far[data[0] * data[4]] = 1;      /* far */
    near[data[1]] = 1;               /* near */
    memcpy(name + 8, data, data[2]); /* length */
    rate = 1000U / (data[3] + 1U);   /* divisor */
    return (int)nest(data + 8, data + size);
}
