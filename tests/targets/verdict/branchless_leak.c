/* A harness that leaks on one input in 4,096, which takes the same path as the others. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 4096
#define TITLE 0x5a3

static char *volatile slots[SLOTS];

static void clear(unsigned slot) {
    free(slots[slot]);
    slots[slot] = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    unsigned slot = (data[0] | data[1] << 8) % SLOTS;
    slots[TITLE] = strdup("title");
    slots[slot] = strdup("field"); /* may replace the title */
    clear(slot);
    clear(TITLE);
    return 0;
}
